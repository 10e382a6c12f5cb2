/** The process. {@link Main} picks the command, and {@link Daemon} wires a pipeline to its ports. */
package io.lockstep.daemon;
