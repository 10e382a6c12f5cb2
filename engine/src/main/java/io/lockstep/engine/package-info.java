/** Runs a pipeline. The daemon starts and steers a {@link Replicator}, and {@link Pipeline} is one run of it. */
package io.lockstep.engine;
