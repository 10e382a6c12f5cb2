package io.lockstep.telemetry.sample;

import io.lockstep.config.SourceSettings;
import io.lockstep.model.Finding;
import io.lockstep.model.Problem;
import io.lockstep.source.mysql.connection.MySqlConnections;
import io.lockstep.source.mysql.connection.MySqlFlavor;
import io.lockstep.telemetry.sample.StatementSnapshot.Totals;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/** Reads the totals by digest of MySQL and MariaDB. A digest's text has no literals; QUERY_SAMPLE_TEXT is never read. */
final class MySqlStatements extends StatementSource {
    private static final String TABLE = "performance_schema.events_statements_summary_by_digest";
    private static final String KEY = "CONCAT(IFNULL(DIGEST, ''), '/', IFNULL(SCHEMA_NAME, ''))";

    /** Of the one row that counts all statements for which the table had no room. */
    private static final String OVERFLOW_KEY = "/";

    private static final long SECOND = 1_000_000;
    private static final int ID_DIGITS = 16;

    private final MySqlConnections server;

    MySqlStatements(SourceSettings settings) {
        server = new MySqlConnections(settings);
    }

    @Override
    List<Finding> check() {
        List<String> facts = server.rows("SELECT @@performance_schema, @@performance_schema_digests_size,"
                        + " @@performance_schema_max_digest_length * @@max_digest_length, CURRENT_USER()")
                .get(0);
        if (facts.get(0).equals("0")) {
            return List.of(Finding.error(server + " has performance_schema off.", start("performance_schema = ON")));
        } else if (facts.get(1).equals("0") || facts.get(2).equals("0")) {
            return List.of(Finding.error(
                    server + " keeps no digests of statements.",
                    start("performance_schema_digests_size = 10000, and both max_digest_length and"
                            + " performance_schema_max_digest_length = 1024,")));
        }
        try {
            return checkTables();
        } catch (Problem.Refusal denied) {
            String account = facts.get(3).replace("'", "''").replaceFirst("(.*)@(.*)", "'$1'@'$2'");
            return List.of(Finding.error(
                    "The user " + account + " may not read performance_schema on " + server + ".",
                    "GRANT SELECT ON performance_schema.* TO " + account + ";"));
        }
    }

    private List<Finding> checkTables() {
        List<String> facts = server.rows("""
                SELECT (SELECT COUNT(*) FROM performance_schema.setup_consumers
                        WHERE NAME IN ('global_instrumentation', 'statements_digest') AND ENABLED = 'NO'),
                    (SELECT COUNT(*) FROM performance_schema.setup_instruments
                        WHERE NAME LIKE 'statement/sql/%%' AND ENABLED = 'YES' AND TIMED = 'YES'),
                    (SELECT COUNT(*) FROM %s WHERE DIGEST IS NULL)""".formatted(TABLE)).get(0);
        List<Finding> findings = new ArrayList<>();
        if (!facts.get(0).equals("0")) {
            findings.add(Finding.error(
                    server + " does not count statements by digest.",
                    "UPDATE performance_schema.setup_consumers SET ENABLED = 'YES' WHERE NAME IN"
                            + " ('global_instrumentation', 'statements_digest');"));
        }
        if (facts.get(1).equals("0")) {
            findings.add(Finding.error(
                    server + " does not time statements.",
                    "UPDATE performance_schema.setup_instruments SET ENABLED = 'YES', TIMED = 'YES' WHERE NAME LIKE"
                            + " 'statement/%';"));
        }
        if (!facts.get(2).equals("0")) {
            findings.add(Finding.warning(
                    "The table of digests on " + server + " is full, so new statements are counted together.",
                    "TRUNCATE " + TABLE + "; or raise performance_schema_digests_size."));
        }
        return findings;
    }

    @Override
    Reading read() {
        List<String> facts =
                server.rows("SELECT " + micros("NOW(6)") + ", VERSION()").get(0);
        long at = Long.parseLong(facts.get(0));
        MySqlFlavor flavor = MySqlFlavor.of(facts.get(1));
        // MariaDB dates totals to the second, so those of this second could begin anew under the same date.
        // They are left to the next sample.
        long blur = flavor == MySqlFlavor.MARIADB ? SECOND - 1 : 0;
        String system = flavor.name().toLowerCase(Locale.ROOT);
        Map<String, Totals> totals = new HashMap<>();
        Map<String, StatementId> statements = new HashMap<>();
        for (List<String> row : server.rows("SELECT %s, SCHEMA_NAME, DIGEST, %s, %s FROM %s WHERE COUNT_STAR > 0"
                .formatted(KEY, micros("FIRST_SEEN"), StatementCounter.select(each -> each.mySql), TABLE))) {
            String digest = row.get(2);
            long id = digest.isEmpty() ? 0 : Long.parseUnsignedLong(digest.substring(0, ID_DIGITS), 16);
            long since = Long.parseLong(row.get(3)) + blur;
            if (since < at) {
                statements.put(row.get(0), new StatementId(system, row.get(1), "", id, digest, false));
                totals.put(row.get(0), new Totals(since, true, 0, 0, numbers(row, 4)));
            }
        }
        long started = Long.parseLong(server.incarnation().replaceFirst("(?s).* since (\\d+).*", "$1")) * SECOND;
        return new Reading(new StatementSnapshot(at, started, 0, totals), statements);
    }

    @Override
    Map<String, String> texts(Set<String> keys) {
        String[] digests = keys.stream()
                .map(key -> key.substring(0, key.indexOf('/')))
                .distinct()
                .toArray(String[]::new);
        Map<String, String> texts = new HashMap<>(Map.of(OVERFLOW_KEY, "(all other statements)"));
        server.rows(
                        "SELECT %s, LEFT(DIGEST_TEXT, %d) FROM %s WHERE DIGEST IN (%s)"
                                .formatted(
                                        KEY,
                                        MAX_TEXT,
                                        TABLE,
                                        String.join(",", Collections.nCopies(digests.length, "?"))),
                        digests)
                .forEach(row -> texts.put(row.get(0), row.get(1)));
        return texts;
    }

    @Override
    public void close() {
        server.close();
    }

    private static String micros(String time) {
        return "CAST(UNIX_TIMESTAMP(" + time + ") * 1000000 AS SIGNED)";
    }

    private static String start(String settings) {
        return "Set " + settings + " in its option file or parameter group, and restart it.";
    }
}
