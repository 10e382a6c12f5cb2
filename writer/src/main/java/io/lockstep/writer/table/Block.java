package io.lockstep.writer.table;

/**
 * An insert into a table, by the number that ClickHouse gave it. Merges keep that number in a part's range.
 *
 * @param expires the epoch second from which a TTL may have removed all of that part; 0 if that is not known
 */
public record Block(long number, long expires) {}
