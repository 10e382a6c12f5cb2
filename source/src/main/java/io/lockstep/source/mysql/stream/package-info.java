/** Turns binlog events into the change stream. Start at {@link BinlogEventHandler}. */
package io.lockstep.source.mysql.stream;
