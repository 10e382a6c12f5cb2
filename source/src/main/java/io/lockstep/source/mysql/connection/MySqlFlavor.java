package io.lockstep.source.mysql.connection;

import java.util.List;
import java.util.Optional;

/** The two servers that speak this protocol, and how each spells what a session and its user need. */
public enum MySqlFlavor {
    MYSQL("MySQL 8.0", 80000, "REPLICATION CLIENT", "log_replica_updates"),
    MARIADB("MariaDB 10.6", 100600, "BINLOG MONITOR", "log_slave_updates");

    /**
     * Overrides every server default that would change what a read returns. A read that is stalled, as by an outage of
     * ClickHouse, is ended after five minutes: it would hold up DDL.
     */
    private static final String SESSION = """
            SET character_set_results = utf8mb4, time_zone = '+00:00', sql_mode = 'ALLOW_INVALID_DATES', autocommit = ON,
                completion_type = NO_CHAIN, sql_select_limit = 18446744073709551615, sql_big_selects = ON,
                sql_auto_is_null = OFF, net_write_timeout = 300, wait_timeout = 86400,
            """;

    private static final String MYSQL_SESSION = """
            transaction_isolation = 'REPEATABLE-READ', transaction_read_only = ON, max_execution_time = 0,
            cte_max_recursion_depth = 1000, range_optimizer_max_mem_size = 67108864
            /*!80030 , show_gipk_in_create_table_and_information_schema = ON */""";

    /** It takes no hints for a sort's limits, and would turn a long IN list into a join. */
    private static final String MARIADB_SESSION = """
            max_statement_time = 0, system_versioning_asof = DEFAULT, query_cache_type = OFF, idle_transaction_timeout = 0,
            idle_readonly_transaction_timeout = 0, in_predicate_conversion_threshold = 0, sql_quote_show_create = ON,
            max_sort_length = 65536, sort_buffer_size = 16777216""";

    private final String oldest;
    private final int oldestVersion;
    private final String monitorGrant;
    private final String logsApplied;

    MySqlFlavor(String oldest, int oldestVersion, String monitorGrant, String logsApplied) {
        this.oldest = oldest;
        this.oldestVersion = oldestVersion;
        this.monitorGrant = monitorGrant;
        this.logsApplied = logsApplied;
    }

    public static MySqlFlavor of(String version) {
        return version.contains("MariaDB") ? MARIADB : MYSQL;
    }

    /** Empty if this version is supported; else the oldest one that is. */
    public Optional<String> neededInPlaceOf(int version) {
        return Optional.of(oldest).filter(any -> version < oldestVersion);
    }

    /** The global grants for reading the binlog, as SHOW GRANTS names them. */
    public List<String> binlogGrants() {
        return List.of("REPLICATION SLAVE", monitorGrant);
    }

    /** The variable that has a replica log what it applies. */
    public String logsApplied() {
        return logsApplied;
    }

    /** How to change a global variable for good. */
    public String persist(String assignment) {
        return this == MYSQL
                ? "SET PERSIST " + assignment
                : "SET GLOBAL " + assignment + "; and add it to the server's option file.";
    }

    List<String> session() {
        return this == MYSQL
                ? List.of(SESSION + MYSQL_SESSION)
                : List.of(
                        SESSION + MARIADB_SESSION,
                        "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY");
    }

    /** Gives the session's id, and the server's with its start time. Both times are those of the statement's start. */
    String identityQuery() {
        return "SELECT CONNECTION_ID(), CONCAT(%s, ' since ', UNIX_TIMESTAMP() - VARIABLE_VALUE) FROM %s WHERE VARIABLE_NAME = 'Uptime'"
                .formatted(
                        this == MYSQL ? "@@server_uuid" : "@@server_id, ' at ', @@hostname, ':', @@port",
                        this == MYSQL ? "performance_schema.global_status" : "information_schema.GLOBAL_STATUS");
    }

    /** Begins a SELECT that is given up after 300 ms. */
    String briefSelect() {
        return this == MYSQL
                ? "SELECT /*+ MAX_EXECUTION_TIME(300) */"
                : "SET STATEMENT max_statement_time = 0.3 FOR SELECT";
    }
}
