/** Compares the replica with the source while replication runs, and repairs it. Start at {@code PipelineVerifier}. */
package io.lockstep.engine.verify;
