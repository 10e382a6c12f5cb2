/** Queries on a replica table's rows: look-ups, sweeps, reading back and erasure. Start at {@link ReplicaRows}. */
package io.lockstep.writer.rows;
