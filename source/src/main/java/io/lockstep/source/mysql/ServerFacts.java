package io.lockstep.source.mysql;

import io.lockstep.ddl.Session;
import io.lockstep.model.TableId;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A server's global variables, as they were when a feed or a check began.
 *
 * @param number its version: 80405 for 8.4.5
 */
record ServerFacts(Map<String, String> variables, int number) {
    static ServerFacts read(Server server) {
        Map<String, String> variables = new HashMap<>();
        server.rows("""
                        SHOW GLOBAL VARIABLES WHERE Variable_name IN ('version', 'server_uuid', 'server_id', 'log_bin',
                            'gtid_mode', 'binlog_format', 'binlog_row_image', 'binlog_row_value_options',
                            'binlog_expire_logs_seconds', 'log_slave_updates', 'log_replica_updates', 'performance_schema',
                            'lower_case_table_names', 'collation_server')""").forEach(row -> variables.put(row.get(0), row.get(1)));
        Matcher version = Pattern.compile("(\\d+)\\.(\\d+)\\.(\\d+)").matcher(variables.getOrDefault("version", ""));
        int number = 0;
        if (version.lookingAt()) {
            for (int part = 1; part <= 3; part++) {
                number = number * 100 + Integer.parseInt(version.group(part));
            }
        }
        return new ServerFacts(variables, number);
    }

    /** Empty if this version has no such variable. */
    String get(String name) {
        return variables.getOrDefault(name, "");
    }

    boolean isOn(String name) {
        return get(name).equals("ON");
    }

    String uuid() {
        return get("server_uuid");
    }

    boolean hasGtids() {
        return isOn("gtid_mode");
    }

    boolean lowerCaseNames() {
        return !get("lower_case_table_names").equals("0");
    }

    /** A database's or table's name as the server compares it. */
    String fold(String name) {
        return lowerCaseNames() ? name.toLowerCase(Locale.ROOT) : name;
    }

    TableId table(String database, String name) {
        return new TableId(fold(database), fold(name));
    }

    String logStatusQuery() {
        return number >= 80200 ? "SHOW BINARY LOG STATUS" : "SHOW MASTER STATUS";
    }

    /** For a statement that comes without its session. */
    Session defaultSession(String database) {
        return new Session(
                fold(database), 0, number, null, get("collation_server"), "utf8mb4_0900_ai_ci", true, lowerCaseNames());
    }
}
