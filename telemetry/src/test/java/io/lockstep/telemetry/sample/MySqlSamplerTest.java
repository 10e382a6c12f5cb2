package io.lockstep.telemetry.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockstep.telemetry.TelemetryFixture;
import io.lockstep.testkit.MariaDbServer;
import io.lockstep.testkit.SourceServer;
import io.lockstep.testkit.scenario.SourceKind;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class MySqlSamplerTest {
    @AutoClose
    private final TelemetryFixture rig = new TelemetryFixture();

    @ParameterizedTest
    @EnumSource(names = {"MYSQL", "MARIADB"})
    void countsEachCallOnceAndSaysWhatItNeeds(SourceKind kind) {
        try (SourceServer source = kind.start("--performance-schema=ON", "--performance-schema-digests-size=200")) {
            source.sql("CREATE USER watcher IDENTIFIED BY '" + source.password() + "'");
            rig.sampling(source, "mysql").set("database.user", "watcher");
            applyFix(source, "GRANT SELECT ON performance_schema.* TO 'watcher'@'%';");
            source.sql("UPDATE performance_schema.setup_consumers SET ENABLED = 'NO' WHERE NAME = 'statements_digest'");
            applyFix(source, "UPDATE performance_schema.setup_consumers");

            try (SamplerRig sampler = new SamplerRig(rig, source)) {
                sampler.countsEachCallOnce("TRUNCATE performance_schema.events_statements_summary_by_digest");

                assertThatThrownBy(() -> source.sql("SELECT 'hush' FROM missing"))
                        .hasMessageContaining("missing");
                source.sql("CREATE USER other IDENTIFIED BY 'hush'; /* hush */ SET @a = 'hush'");
                source.sql(IntStream.range(0, 250)
                        .mapToObj(i -> "SELECT 1 AS c" + i + ";")
                        .collect(Collectors.joining()));
                sampler.sampleAndCheck();
            }
            assertThat(rig.sql("SELECT sumIf(errors, query_text LIKE '%missing%'), countIf(query_text LIKE '%hush%'),"
                            + " sumIf(calls, query_text LIKE 'SELECT ? AS%' OR digest = '') >= 250, any(db_system)"
                            + " FROM $.statement_samples"))
                    .startsWith("1 0 1 m");
            assertThat(rig.findings()).contains("is full");
        }
    }

    @Test
    void mariaDbAsItComesHasTheStatisticsOff() {
        try (SourceServer source = MariaDbServer.start()) {
            assertThat(rig.sampling(source, "mysql").findings()).contains("performance_schema = ON");
        }
    }

    private void applyFix(SourceServer source, String expected) {
        String fix = rig.findings().replaceFirst(".* Fix: ", "");
        assertThat(fix).startsWith(expected);
        source.sql(fix);
        assertThat(rig.findings()).isEmpty();
    }
}
