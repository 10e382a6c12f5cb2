package io.lockstep.source.mysql;

import static java.util.stream.Collectors.toCollection;

import io.lockstep.model.Finding;
import io.lockstep.model.Problem;
import io.lockstep.source.mysql.connection.MySqlConnections;
import io.lockstep.source.mysql.schema.RemoteEngines;
import io.lockstep.source.mysql.server.MySqlCatalog;
import io.lockstep.source.mysql.server.MySqlInstance;
import io.lockstep.source.mysql.server.ServerDialect;
import io.lockstep.source.mysql.server.ServerVariables;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Checks the grants and settings that replicating from a server depends on. */
final class MySqlPreflight {
    private static final Pattern GLOBAL_GRANT = Pattern.compile("GRANT (.*) ON \\*\\.\\* TO (\\S+).*");
    private static final long SHORT_RETENTION_SECONDS = 86_400;

    private final MySqlConnections server;
    private final ServerVariables variables;
    private final MySqlCatalog catalog;
    private final ServerDialect dialect;
    private final List<Finding> findings = new ArrayList<>();

    private MySqlPreflight(MySqlInstance mysql) {
        this.server = mysql.server();
        this.variables = mysql.variables();
        this.catalog = mysql.catalog();
        this.dialect = mysql.dialect();
    }

    /** {@code tables} is given the findings that concern single tables, and so do not stop the pipeline. */
    static List<Finding> run(MySqlInstance mysql, Consumer<Finding> tables) {
        MySqlPreflight preflight = new MySqlPreflight(mysql);
        String version = mysql.variables().get("version");
        Optional<String> needed =
                mysql.variables().flavor().neededInPlaceOf(mysql.variables().version());
        if (needed.isPresent()) {
            preflight.error(mysql.server() + " has version " + version + ".", "Use " + needed.get() + " or newer.");
        } else {
            preflight.checkSettings();
            if (preflight.checkGrants() && mysql.variables().isOn("log_bin")) {
                preflight.checkCompleteness();
                RemoteEngines.find(mysql).forEach(tables);
            }
        }
        return preflight.findings;
    }

    private void checkSettings() {
        if (!variables.isOn("log_bin")) {
            error(server + " writes no binary log (log_bin is OFF).", "Restart it with --log-bin and --server-id.");
        }
        if (!variables.get("binlog_storage_engine").isEmpty()) {
            error(
                    setting("binlog_storage_engine") + ", whose log has another format.",
                    "Restart it without that option.");
        }
        if (!variables.get("binlog_format").equals("ROW")) {
            error(setting("binlog_format") + ", which logs no rows.", persist("binlog_format = ROW"));
        }
        if (!variables.get("binlog_row_image").equals("FULL")) {
            warn(setting("binlog_row_image") + ", so changed rows are read again.", persist("binlog_row_image = FULL"));
        }
        if (!variables.get("binlog_row_value_options").isEmpty()) {
            warn(
                    setting("binlog_row_value_options") + ", so rows with changed JSON are read again.",
                    persist("binlog_row_value_options = ''"));
        }
        long retention = Long.parseLong(variables.get("binlog_expire_logs_seconds"));
        if (retention > 0 && retention < SHORT_RETENTION_SECONDS) {
            warn(
                    setting("binlog_expire_logs_seconds") + ": after a longer stop, every table is copied again.",
                    persist("binlog_expire_logs_seconds = 604800"));
        }
        if (variables.hasLocalGtids()) {
            warn(
                    setting("wsrep_gtid_mode") + ": on another Galera node, every table is copied again.",
                    "Restart all nodes with wsrep_gtid_mode=ON and the same wsrep_gtid_domain_id.");
        }
        if (!variables.hasGtids() && !variables.isOn("performance_schema")) {
            warn(
                    server + " has neither GTIDs nor the performance schema, so a read cannot tell when a logged"
                            + " transaction has become visible, and waits a fixed time.",
                    "Turn gtid_mode or performance_schema on.");
        }
    }

    /** Returns whether the user may read the binlog. SHOW GRANTS includes the active roles. */
    private boolean checkGrants() {
        Set<String> held = new HashSet<>();
        String account = "the user";
        for (List<String> row : server.rows("SHOW GRANTS")) {
            Matcher grant = GLOBAL_GRANT.matcher(row.get(0));
            if (grant.matches()) {
                // MariaDB lists the grants of roles after the user's own.
                account = held.isEmpty() ? grant.group(2) : account;
                held.addAll(List.of(grant.group(1).split(", ?", -1)));
            }
        }
        if (held.contains("ALL PRIVILEGES")) {
            return true;
        }
        List<String> missing = variables.flavor().binlogGrants().stream()
                .filter(grant -> !held.contains(grant))
                .collect(toCollection(ArrayList::new));
        boolean readsBinlog = missing.isEmpty();
        if (!held.contains("SELECT")) {
            if (catalog.names().isEmpty() || (!variables.hasGtids() && !canReadThreads())) {
                missing.add(0, "SELECT");
            } else {
                warn(
                        account
                                + " lacks SELECT on *.*: an included table that it cannot read is not replicated until it can.",
                        "GRANT SELECT ON *.* TO " + account);
            }
        }
        if (!missing.isEmpty()) {
            String names = String.join(", ", missing);
            error(account + " lacks " + names + " on " + server + ".", "GRANT " + names + " ON *.* TO " + account);
        }
        return readsBinlog;
    }

    private boolean canReadThreads() {
        try {
            server.rows(
                    "SELECT 1 FROM performance_schema.threads, performance_schema.events_statements_current LIMIT 0");
            return true;
        } catch (Problem.Refusal denied) {
            return false;
        }
    }

    private void checkCompleteness() {
        List<String> status = server.rows(variables.logStatusQuery()).get(0);
        if (!status.get(2).isEmpty() || !status.get(3).isEmpty()) {
            // These go by the session's default database, whichever tables the statement names.
            String option =
                    status.get(2).isEmpty() ? "binlog-ignore-db=" + status.get(3) : "binlog-do-db=" + status.get(2);
            error(
                    server + " has " + option
                            + ", so DDL that is run from another default database is missing from its binary log.",
                    "Restart it without that option, and choose databases with database.include.list.");
        }
        checkRdsRetention();
        if (!variables.logsApplied()
                && (variables.isOn("wsrep_on") || !dialect.channels().isEmpty())) {
            error(
                    server + " is a replica that does not log what it applies.",
                    "Restart it with " + variables.flavor().logsApplied() + "=ON.");
        }
    }

    /** RDS purges by a setting of its own, and by default as soon as it can. */
    private void checkRdsRetention() {
        if (server.rows("SELECT 1 FROM information_schema.TABLES WHERE TABLE_SCHEMA = 'mysql' AND TABLE_NAME ="
                        + " 'rds_configuration'")
                .isEmpty()) {
            return;
        }
        String hours = server.value(
                "SELECT IFNULL(MAX(value), 0) FROM mysql.rds_configuration WHERE name = 'binlog retention hours'");
        if (!hours.matches("\\d{1,9}") || Long.parseLong(hours) * 3600 < SHORT_RETENTION_SECONDS) {
            warn(
                    server + " has 'binlog retention hours' at " + hours
                            + ": after a longer stop, every table is copied again.",
                    "CALL mysql.rds_set_configuration('binlog retention hours', 168)");
        }
    }

    private String persist(String assignment) {
        return variables.flavor().persist(assignment);
    }

    private String setting(String name) {
        return server + " has " + name + "=" + variables.get(name);
    }

    private void error(String problem, String fix) {
        findings.add(Finding.error(problem, fix));
    }

    private void warn(String problem, String fix) {
        findings.add(Finding.warning(problem, fix));
    }
}
