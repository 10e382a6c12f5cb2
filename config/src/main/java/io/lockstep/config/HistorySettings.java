package io.lockstep.config;

/**
 * History mode: tables keep every version of a row, and one audit table keeps every change.
 *
 * @param database holds the audit table; {@link Naming} already puts the other tables there
 * @param table the audit table's name
 * @param ttlDays how long a superseded version or an audit row is kept
 * @param logOnly whether only the audit table is written
 */
public record HistorySettings(String database, String table, int ttlDays, boolean logOnly) {}
