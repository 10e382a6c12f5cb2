package io.lockstep.writer.table;

/**
 * What ClickHouse's catalog says of a table's rows and of their readers.
 *
 * @param surelyEmpty never so for a replicated or sharded table, whose rows may be on another server
 */
public record TableUsage(boolean surelyEmpty, boolean feedsViews) {
    /** Of a table that the catalog lacks. */
    public static final TableUsage UNKNOWN = new TableUsage(false, false);
}
