/**
 * Runs a pipeline. {@link Replicator} is what the daemon starts and steers; {@link Pipeline} is one run of it, and
 * wires the other packages together. Open those two first.
 */
package io.lockstep.engine;
