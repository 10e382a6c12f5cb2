package io.lockstep.telemetry.sample;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.telemetry.Telemetry;
import io.lockstep.telemetry.TelemetryFixture;
import io.lockstep.telemetry.otlp.BlockExporter;
import io.lockstep.testkit.Await;
import io.lockstep.testkit.OtelTui;
import io.lockstep.testkit.Ports;
import io.lockstep.testkit.PostgresServer;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class PostgresSamplerTest {
    private static final String RESET = "SELECT pg_stat_statements_reset()";

    @AutoClose
    private static final PostgresServer SOURCE =
            PostgresServer.start("-cshared_preload_libraries=pg_stat_statements", "-cpg_stat_statements.max=100");

    @AutoClose
    private final TelemetryFixture rig = new TelemetryFixture().sampling(SOURCE, "postgres");

    @BeforeEach
    void installExtension() {
        SOURCE.sql("DROP EXTENSION IF EXISTS pg_stat_statements; CREATE EXTENSION pg_stat_statements;" + RESET);
    }

    @Test
    void countsEachCallOnceAndSaysWhatItNeeds() throws IOException {
        SOURCE.sql("DROP EXTENSION pg_stat_statements; CREATE USER \"Watcher\" PASSWORD '" + SOURCE.password() + "'");
        List<String> fixes = rig.set("database.user", "Watcher")
                .findings()
                .lines()
                .map(line -> line.replaceFirst(".* Fix: ", ""))
                .toList();
        assertThat(fixes)
                .containsExactly("GRANT pg_read_all_stats TO \"Watcher\";", "CREATE EXTENSION pg_stat_statements;");
        fixes.forEach(SOURCE::sql);
        assertThat(rig.findings()).isEmpty();

        try (SamplerRig sampler = new SamplerRig(rig, SOURCE)) {
            sampler.countsEachCallOnce(RESET);

            SOURCE.sql(RESET);
            sampler.run(1);
            sampler.sampleAndCheck();
            Await.until("the statement is evicted", () -> {
                SOURCE.sql(distinctStatements(150).repeat(3));
                return SOURCE.sql("SELECT 1 FROM pg_stat_statements WHERE query LIKE 'INSERT%'")
                        .isEmpty();
            });
            sampler.run(6);
            SOURCE.sql("ALTER ROLE \"Watcher\" VALID UNTIL '2424-02-02' /* hush */; SET app.tenant TO hush;".repeat(9));
            sampler.sampleAndCheck();
        }
        assertThat(rig.findings()).contains("has evicted statements");
        assertThat(rig.sql("SELECT query_text FROM $.statement_samples WHERE query_text NOT LIKE 'SELECT%'"))
                .contains("ALTER ROLE \"Watcher\" VALID UNTIL ?", "SET app.tenant TO ?")
                .doesNotContain("hush", "2424");

        String queries = Files.readString(Path.of("../daemon/src/dist/monitoring/telemetry.sql"));
        Telemetry.start(rig.set("telemetry.sample.enable", false).config()).close();
        rig.sql("INSERT INTO $.events_raw (query_text, duration_us, err_elevel) VALUES ('counted', 9, 21)");
        rig.sql("INSERT INTO $.statement_samples (query_text, calls, errors) VALUES ('counted', 1, 1)");
        assertThat(queries.strip().split(";\\s*")).hasSizeGreaterThan(6).allSatisfy(query -> assertThat(
                        rig.sql(query.replace("pg_stat_ch.", "$.")))
                .isNotEmpty());
    }

    /** As on PostgreSQL 14 to 16, whose totals have no date of their own. */
    @Test
    void anOlderExtensionCountsAcrossResetsToo() {
        SOURCE.sql("DROP EXTENSION pg_stat_statements; CREATE EXTENSION pg_stat_statements VERSION '1.9'");
        try (SamplerRig sampler = new SamplerRig(rig, SOURCE)) {
            sampler.run(2);
            sampler.sampleAndCheck();
            SOURCE.sql(RESET);
            sampler.run(9);
            sampler.sampleAndCheck();
            SOURCE.sql(
                    "SELECT pg_stat_statements_reset(0, 0, queryid) FROM pg_stat_statements WHERE query LIKE 'INSERT%'");
            sampler.run(2);
            sampler.sampleAndCheck();
        }
    }

    @Test
    void noLiteralOrCommentSurvivesTheMask() throws SQLException {
        Map<String, String> exact = Map.of(
                "SELECT a1, \"b'2\", é$1 FROM t WHERE x = $1 - 2.5e3 AND y ~ 'it''s' -- hi\nLIMIT $2",
                "SELECT a1, \"b'2\", é$1 FROM t WHERE x = $1 - ? AND y ~ ?  \nLIMIT $2",
                "/* app */ UPDATE t SET a = $1 / 2, b = $2",
                "UPDATE t SET a = $1 / ?, b = $2",
                "DO $body$ BEGIN PERFORM 1; END $body$",
                "DO ?",
                "alter role r set app.key = word",
                "alter role r set app.key = ?",
                "SET LOCAL a TO b, c = d",
                "SET LOCAL a TO ?");
        List<String> pieces = List.of(
                "'hush'",
                "'hu''sh hush'",
                "E'\\'hush'",
                "'hush\\'",
                "E'hush\\\\'",
                "$$hush'$$",
                "$é$ $$ hush $é$",
                "/* hush ' */",
                "/* /* */ hush */",
                "-- hush '\n",
                "424242",
                "0x424242",
                ".424242",
                "U&'hush'",
                "'\nhush'",
                "\"a'b\"",
                "\"--\"",
                "\"a\"\"b\"",
                "name$x$",
                "$1",
                "-",
                "/",
                "*",
                ",",
                "(");
        Random random = new Random(21);
        try (Connection connection = SOURCE.connect();
                PreparedStatement mask = connection.prepareStatement(
                        "SELECT " + PostgresMask.of("given") + " FROM (SELECT ?::text AS given) g")) {
            for (Map.Entry<String, String> pair : exact.entrySet()) {
                assertThat(masked(mask, pair.getKey())).isEqualTo(pair.getValue());
            }
            for (int i = 0; i < 500; i++) {
                String text =
                        random.ints(8, 0, pieces.size()).mapToObj(pieces::get).collect(Collectors.joining(" "));
                String cut = text.substring(0, i % 2 == 0 ? text.length() : random.nextInt(text.length()));
                assertThat(masked(mask, "X " + cut)).as(cut).doesNotContain("hu", "sh", "42");
            }
        }
    }

    @Test
    void anotherReceiverGetsBlocksAfterItsOutage() {
        int port = Ports.free();
        rig.set("clickhouse.server.url", "").set("telemetry.export.endpoint", "http://" + Ports.LOOPBACK + ":" + port);
        rig.set("telemetry.export.token", OtelTui.TOKEN);
        try (BlockExporter exporter = new BlockExporter(rig.config().export());
                StatementSampler sampler = StatementSampler.exporting(
                        rig.config().source(), exporter, 1 << 20, new SimpleMeterRegistry())) {
            assertThat(sampler.sample()).isTrue();
            assertThat(sampler.sample()).isFalse();
            try (OtelTui collector = new OtelTui(port)) {
                Await.untilAsserted(() -> assertThat(rig.findings()).isEmpty());
                Await.until("the blocks are acknowledged", sampler::sample);
                Await.untilAsserted(() -> assertThat(collector.screen())
                        .contains("lockstep", "pg_stat_ch.block_format", "arrow_statement_samples"));
            }
        }
    }

    @Test
    void aSecondLockstepStoresWhatIsExportedInSeveralBlocks() {
        try (TelemetryFixture far = new TelemetryFixture().set("telemetry.otlp.max.request.bytes", "65KiB");
                Telemetry receiver = Telemetry.start(far.config())) {
            rig.set("clickhouse.server.url", "").set("telemetry.sample.interval", "1d");
            rig.set("telemetry.export.endpoint", "http://" + Ports.LOOPBACK + ":" + receiver.grpcPort());
            try (Telemetry sender = Telemetry.start(
                    rig.set("telemetry.export.block.bytes", "64KiB").config())) {
                Await.untilAsserted(() -> assertThat(TelemetryFixture.metrics(sender))
                        .containsPattern("last_sample_timestamp_seconds\\{.*} [1-9]"));
                SOURCE.sql(distinctStatements(50).replace("SELECT ", "SELECT 'hush' AS wide," + " ".repeat(3000)));
            }
            assertThat(far.sql("SELECT sum(calls) FROM $.statement_samples WHERE query_text LIKE '%AS wide%'"))
                    .isEqualTo("50");
            assertThat(TelemetryFixture.metrics(receiver)).containsPattern("records_total\\{.*samples\"} [3-9]");
        }
    }

    private static String masked(PreparedStatement mask, String text) throws SQLException {
        mask.setString(1, text);
        try (ResultSet result = mask.executeQuery()) {
            result.next();
            return result.getString(1);
        }
    }

    private static String distinctStatements(int count) {
        return IntStream.range(0, count)
                .mapToObj(i -> "SELECT 1" + ",1".repeat(i) + ";")
                .collect(Collectors.joining());
    }
}
