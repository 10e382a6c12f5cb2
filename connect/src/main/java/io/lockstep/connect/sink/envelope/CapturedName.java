package io.lockstep.connect.sink.envelope;

/**
 * A source table, as its records name it. The names of the components are stored.
 *
 * @param server Debezium's {@code topic.prefix}
 * @param schema empty for MySQL and MongoDB
 * @param table empty where every table of the database is meant
 */
public record CapturedName(String server, String database, String schema, String table) {
    /** Whether this is that table, or its whole database. */
    public boolean covers(CapturedName other) {
        return table.isEmpty() ? server.equals(other.server) && database.equals(other.database) : equals(other);
    }

    /** The topic that Debezium gives the table unless it is told otherwise. */
    public String usualTopic() {
        return server + "." + (schema.isEmpty() ? database : schema) + "." + table;
    }

    @Override
    public String toString() {
        return database + (schema.isEmpty() ? "" : "." + schema) + "." + table + " of '" + server + "'";
    }
}
