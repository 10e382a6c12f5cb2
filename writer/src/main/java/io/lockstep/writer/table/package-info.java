/**
 * Replica tables as they are in ClickHouse: definitions, bookkeeping columns, owners, shadow tables and the trash.
 * Start at {@link ReplicaTable}; {@link ReplicaCatalog} reads one, and {@link ClickHouseDdl} writes its DDL.
 */
package io.lockstep.writer.table;
