/**
 * The replication connection, which Debezium opens, and the binary formats of the events on it. Start at
 * {@code BinlogTap}.
 */
package io.lockstep.source.mysql.binlog;
