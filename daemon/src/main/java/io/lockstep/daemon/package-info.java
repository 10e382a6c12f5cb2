/**
 * The process. Start at {@link Main}, which picks the command, and {@link Daemon}, which wires a pipeline to its
 * ports.
 */
package io.lockstep.daemon;
