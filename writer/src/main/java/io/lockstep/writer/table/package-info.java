/** Replica tables as they are in ClickHouse, with shadow tables and the trash. Start at {@link ReplicaTable}. */
package io.lockstep.writer.table;
