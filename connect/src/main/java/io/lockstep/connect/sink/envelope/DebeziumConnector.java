package io.lockstep.connect.sink.envelope;

/** The connectors whose records the sink reads. MariaDB's are like MySQL's. */
public enum DebeziumConnector {
    MYSQL,
    POSTGRES,
    SQL_SERVER,
    MONGODB;

    /** From {@code source.connector}. */
    static DebeziumConnector of(String name) {
        return switch (name) {
            case "mysql", "mariadb" -> MYSQL;
            case "postgresql" -> POSTGRES;
            case "sqlserver" -> SQL_SERVER;
            case "mongodb" -> MONGODB;
            default ->
                throw new BadRecord(
                        "It comes from Debezium's connector '" + name + "', and the sink reads only"
                                + " those for MySQL, MariaDB, PostgreSQL, SQL Server and MongoDB. Take its topic off the list.");
        };
    }
}
