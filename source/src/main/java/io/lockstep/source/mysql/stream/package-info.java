/**
 * Turns binlog events into the change stream: transactions, positions, watermarks, and requests for a refetch or a
 * backfill. Start at {@code BinlogEventHandler}.
 */
package io.lockstep.source.mysql.stream;
