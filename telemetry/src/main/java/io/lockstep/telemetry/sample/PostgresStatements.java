package io.lockstep.telemetry.sample;

import io.lockstep.config.SourceSettings;
import io.lockstep.model.Finding;
import io.lockstep.model.Problem;
import io.lockstep.source.postgres.connection.PostgresConnections;
import io.lockstep.source.postgres.connection.TextRow;
import io.lockstep.telemetry.sample.StatementSnapshot.Totals;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Reads pg_stat_statements, which covers all of the server's databases. */
final class PostgresStatements extends StatementSource {
    private static final String KEY = "concat_ws('/', userid, dbid, queryid, toplevel)";
    private static final String EXTENSION = """
            SELECT extnamespace::regnamespace, split_part(extversion, '.', 2), has_schema_privilege(extnamespace, 'USAGE')
            FROM pg_extension WHERE extname = 'pg_stat_statements'""";

    /** The minor versions of the extension that brought pg_stat_statements_info, and stats_since. */
    private static final int WITH_INFO = 9;

    private static final int WITH_SINCE = 11;

    private final PostgresConnections server;

    PostgresStatements(SourceSettings settings) {
        server = new PostgresConnections(settings);
    }

    @Override
    List<Finding> check() {
        TextRow facts = server.row("""
                SELECT (SELECT setting FROM pg_settings WHERE name = 'pg_stat_statements.track'),
                    current_setting('compute_query_id'), pg_has_role('pg_read_all_stats', 'USAGE'), quote_ident(current_user)""");
        String user = facts.text(3);
        List<Finding> findings = new ArrayList<>();
        if (facts.text(0).isEmpty()) {
            findings.add(Finding.error(
                    server + " has not loaded pg_stat_statements.",
                    "Add it to shared_preload_libraries, and restart the server."));
        } else if (facts.text(0).equals("none")) {
            findings.add(Finding.error(server + " tracks no statements.", set("pg_stat_statements.track = top")));
        }
        if (facts.text(1).equals("off")) {
            findings.add(Finding.error(server + " computes no query ids.", set("compute_query_id = auto")));
        }
        if (!facts.flag(2)) {
            findings.add(Finding.error(
                    "The user " + user + " may not see the statements of others on " + server + ".",
                    "GRANT pg_read_all_stats TO " + user + ";"));
        }
        List<TextRow> extension = server.rows(EXTENSION);
        String where = "The database " + server.settings().database() + " of " + server;
        if (extension.isEmpty()) {
            findings.add(Finding.error(where + " lacks the extension.", "CREATE EXTENSION pg_stat_statements;"));
        } else if (extension.get(0).integer(1) < WITH_INFO) {
            findings.add(Finding.error(where + " has an old extension.", "ALTER EXTENSION pg_stat_statements UPDATE;"));
        } else if (!extension.get(0).flag(2)) {
            findings.add(Finding.error(
                    where + " has the extension in a schema that " + user + " may not use.",
                    "GRANT USAGE ON SCHEMA " + extension.get(0).text(0) + " TO " + user + ";"));
        } else if (findings.isEmpty() && info(extension.get(0).text(0)).number(3) > 0) {
            findings.add(Finding.warning(
                    server + " has evicted statements. What one ran between the last sample and its eviction is lost.",
                    "Raise pg_stat_statements.max, or lower telemetry.sample.interval."));
        }
        return findings;
    }

    @Override
    Reading read() {
        TextRow extension = extension();
        String schema = extension.text(0);
        boolean dated = extension.integer(1) >= WITH_SINCE;
        TextRow info = info(schema);
        String sql = """
                SELECT %s, coalesce(datname::text, dbid::text), coalesce(rolname::text, userid::text), queryid, toplevel,
                    %s, (min_exec_time * 1000000)::bigint, (max_exec_time * 1000000)::bigint, %s
                FROM %s.pg_stat_statements(false) LEFT JOIN pg_database d ON d.oid = dbid
                    LEFT JOIN pg_roles r ON r.oid = userid WHERE queryid IS NOT NULL""".formatted(
                        KEY,
                        dated ? micros("stats_since") : info.number(2),
                        StatementCounter.select(counter -> "(" + counter.postgres + ")::bigint"),
                        schema);
        Map<String, Totals> totals = new HashMap<>();
        Map<String, StatementId> statements = new HashMap<>();
        for (TextRow row : server.rows(sql)) {
            statements.put(
                    row.text(0),
                    new StatementId("postgresql", row.text(1), row.text(2), row.number(3), "", !row.flag(4)));
            totals.put(
                    row.text(0),
                    new Totals(row.number(5), dated, row.number(6), row.number(7), numbers(row.values(), 8)));
        }
        if (info(schema).number(2) != info.number(2)) {
            throw new Problem.Outage("The statistics of " + server + " were reset while they were read.", null);
        }
        return new Reading(new StatementSnapshot(info.number(0), info.number(1), info.number(2), totals), statements);
    }

    @Override
    Map<String, String> texts(Set<String> keys) {
        Map<String, String> texts = new HashMap<>();
        // A key is numbers and a flag.
        server.rows("SELECT %1$s, %2$s FROM %3$s.pg_stat_statements(true) WHERE %1$s = ANY ('{%4$s}'::text[])"
                        .formatted(KEY, PostgresMask.of("query"), extension().text(0), String.join(",", keys)))
                .forEach(row -> texts.put(row.text(0), row.text(1)));
        return texts;
    }

    @Override
    public void close() {
        server.close();
    }

    private TextRow extension() {
        return server.rows(EXTENSION).stream()
                .findFirst()
                .orElseThrow(
                        () -> new Problem.Outage("pg_stat_statements has been dropped from " + server + ".", null));
    }

    /** The time, the server's start, the last reset, and how often statements were evicted. */
    private TextRow info(String schema) {
        return server.row("SELECT %s, %s, %s, dealloc FROM %s.pg_stat_statements_info"
                .formatted(
                        micros("clock_timestamp()"),
                        micros("pg_postmaster_start_time()"),
                        micros("stats_reset"),
                        schema));
    }

    private static String micros(String time) {
        return "(extract(epoch FROM " + time + ") * 1000000)::bigint";
    }

    private static String set(String assignment) {
        return "ALTER SYSTEM SET " + assignment + "; SELECT pg_reload_conf();";
    }
}
