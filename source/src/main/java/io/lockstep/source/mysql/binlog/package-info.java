/** The replication connection, and the binary formats of its events. Start at {@link BinlogTap}. */
package io.lockstep.source.mysql.binlog;
