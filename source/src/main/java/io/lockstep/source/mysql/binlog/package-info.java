/** The replication connection, and the binary formats of its events. Start at {@link BinlogConnection}. */
package io.lockstep.source.mysql.binlog;
