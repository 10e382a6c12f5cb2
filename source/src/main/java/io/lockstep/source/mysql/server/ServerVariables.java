package io.lockstep.source.mysql.server;

import io.lockstep.ddl.parse.DdlSession;
import io.lockstep.model.TableId;
import io.lockstep.source.mysql.connection.MySqlConnections;
import io.lockstep.source.mysql.connection.MySqlFlavor;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A server's global variables, as they were when a change stream or a check began.
 *
 * @param version 80405 for 8.4.5
 */
public record ServerVariables(Map<String, String> variables, int version) {
    static ServerVariables read(MySqlConnections server) {
        Map<String, String> variables = new HashMap<>();
        server.rows("""
                        SHOW GLOBAL VARIABLES WHERE Variable_name IN ('version', 'server_uuid', 'server_id', 'log_bin',
                            'gtid_mode', 'binlog_format', 'binlog_row_image', 'binlog_row_value_options',
                            'binlog_expire_logs_seconds', 'log_slave_updates', 'log_replica_updates', 'performance_schema',
                            'lower_case_table_names', 'collation_server', 'binlog_storage_engine', 'wsrep_on',
                  'wsrep_gtid_mode')""").forEach(row -> variables.put(row.get(0), row.get(1)));
        Matcher version = Pattern.compile("(\\d+)\\.(\\d+)\\.(\\d+)").matcher(variables.getOrDefault("version", ""));
        int number = 0;
        if (version.lookingAt()) {
            for (int part = 1; part <= 3; part++) {
                number = number * 100 + Integer.parseInt(version.group(part));
            }
        }
        ServerVariables read = new ServerVariables(variables, number);
        if (read.isMariaDb()) {
            variables.putAll(MariaDbDialect.identify(server, read.get("server_id")));
        }
        return read;
    }

    public MySqlFlavor flavor() {
        return MySqlFlavor.of(get("version"));
    }

    public boolean isMariaDb() {
        return flavor() == MySqlFlavor.MARIADB;
    }

    /** Whether a replica logs what it applies. */
    public boolean logsApplied() {
        return isOn("log_replica_updates") || isOn("log_slave_updates");
    }

    /** What {@code default_collation_for_utf8mb4} is unless a statement's event says otherwise. */
    public String utf8mb4Collation() {
        return isMariaDb() ? "utf8mb4_general_ci" : "utf8mb4_0900_ai_ci";
    }

    /** Empty if this version has no such variable. */
    public String get(String name) {
        return variables.getOrDefault(name, "");
    }

    public boolean isOn(String name) {
        return get(name).equals("ON");
    }

    public String uuid() {
        return get("server_uuid");
    }

    public boolean hasGtids() {
        return isOn("gtid_mode") || isMariaDb();
    }

    /** By default, each Galera node numbers transactions by itself, so its GTIDs mean others on the next node. */
    public boolean hasLocalGtids() {
        return isMariaDb() && isOn("wsrep_on") && !isOn("wsrep_gtid_mode");
    }

    public boolean lowerCaseNames() {
        return !get("lower_case_table_names").equals("0");
    }

    /** A database's or table's name as the server compares it. */
    public String fold(String name) {
        return lowerCaseNames() ? name.toLowerCase(Locale.ROOT) : name;
    }

    public TableId table(String database, String name) {
        return new TableId(fold(database), fold(name));
    }

    public String logStatusQuery() {
        return version >= 80200 && !isMariaDb() ? "SHOW BINARY LOG STATUS" : "SHOW MASTER STATUS";
    }

    /** For a statement that comes without its session. */
    public DdlSession defaultSession(String database) {
        return new DdlSession(
                fold(database),
                0,
                version,
                null,
                get("collation_server"),
                utf8mb4Collation(),
                true,
                lowerCaseNames(),
                isMariaDb(),
                Map.of());
    }
}
