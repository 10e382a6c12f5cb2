package io.lockstep.source.mysql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.lockstep.model.Change;
import io.lockstep.model.Finding;
import io.lockstep.model.Problem;
import io.lockstep.model.Transaction;
import io.lockstep.model.source.Source;
import io.lockstep.model.source.StreamStart;
import io.lockstep.source.mysql.connection.MySqlErrors;
import io.lockstep.testkit.Certificate;
import java.util.List;
import java.util.Map;
import java.util.function.LongFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What MySQL adds to {@link MySqlContractTest}: grants, settings, TLS and binlog positions. */
class MySqlSourceTest extends OnSharedMySql {
    private static void assertRefused(Source source, String... parts) {
        assertThatThrownBy(() -> source.open(new StreamStart.Fresh()))
                .isInstanceOf(Problem.Refusal.class)
                .hasMessageContainingAll(parts);
    }

    private static Source as(String user, String definition, String grants, Object... keys) {
        sql("DROP USER IF EXISTS %1$s; CREATE USER %1$s IDENTIFIED BY '%2$s' %3$s; GRANT %4$s ON *.* TO %1$s"
                .formatted(user, SERVER.password(), definition, grants));
        return source(
                Stream.concat(Stream.of("database.user", user), Stream.of(keys)).toArray());
    }

    private void assertStreams(Source source) {
        sql("DROP TABLE IF EXISTS t; CREATE TABLE t (v INT)");
        mirror.start(source);
        sql("INSERT INTO t VALUES (1)");
        assertThat(mirror.sync().delivered(Change.Rows.class)).hasSize(1);
    }

    @Test
    void refusesAMissingGrant() {
        assertRefused(as("reader", "", "SELECT, REPLICATION CLIENT"), "GRANT REPLICATION SLAVE ON *.* TO `reader`");
    }

    @Test
    void refusesStatementLogging() {
        sql("SET GLOBAL binlog_format = MIXED");
        assertRefused(source(), "binlog_format=MIXED", "SET PERSIST binlog_format = ROW");
    }

    @Test
    void streamsWithNoGrantThatCouldTakeALock() {
        assertStreams(as("lockless", "", "SELECT, REPLICATION CLIENT, REPLICATION SLAVE"));
    }

    @Test
    void usesTlsWhereTheAccountDemandsIt() {
        assertStreams(as("guarded", "REQUIRE SSL", MySqlErrors.GRANTS));
    }

    @Test
    void verifiesTheServersCertificate() {
        assertStreams(as(
                "guarded",
                "REQUIRE SSL",
                MySqlErrors.GRANTS,
                "database.ssl.mode",
                "verify_identity",
                "database.ssl.truststore",
                SERVER.certificate().trustStore(),
                "database.ssl.truststore.password",
                Certificate.STORE_PASSWORD));
        try (Certificate other = new Certificate()) {
            assertRefused(
                    source(
                            "database.ssl.mode",
                            "verify_ca",
                            "database.ssl.truststore",
                            other.trustStore(),
                            "database.ssl.truststore.password",
                            Certificate.STORE_PASSWORD),
                    "database.ssl.mode");
        }
    }

    @Test
    void locatesOnlyBoundariesThatTheLogHas() {
        assertStreams(source());
        Transaction last = mirror.delivered(Change.Rows.class).get(0).transaction();
        LongFunction<Source.Jump> locate =
                offset -> source().locate(Map.of("file", last.file(), "pos", Long.toString(offset)), mirror.position);
        Source.Jump back = locate.apply(last.offset());
        assertThat(back.skips()).isFalse();
        assertThat(source().locate(
                                Map.of(
                                        "file",
                                        last.file(),
                                        "pos",
                                        mirror.position.fields().get("pos")),
                                back.position())
                        .skips())
                .isTrue();
        assertThatThrownBy(() -> locate.apply(last.offset() + 1)).hasMessageContaining("inside a transaction");
        assertThatThrownBy(() -> locate.apply(1L << 31)).hasMessageContaining("future");
        assertThatThrownBy(() -> source().locate(Map.of("gtids", "7"), null)).hasMessageContaining("not a GTID set");
        mirror.changes.clear();
        mirror.open(source(), new StreamStart.Elsewhere(back.position(), mirror.state, List.of()))
                .sync();
        assertThat(mirror.delivered(Change.Rows.class))
                .extracting(Change.Rows::transaction)
                .containsExactly(last);
    }

    @Test
    void surveysWhatIsCostly() {
        sql("CREATE TABLE keyed (id INT PRIMARY KEY); CREATE TABLE keyless (v INT); CREATE VIEW v AS SELECT 1");
        assertThat(source().check()).isEmpty();
        assertThat(source().survey())
                .extracting(table -> table.schema().id().name(), table -> table.remarks()
                        .size())
                .containsExactly(tuple("keyed", 0), tuple("keyless", 1));
    }

    @Test
    void streamsWithAWarningUnderMinimalRowImages() {
        sql("SET GLOBAL binlog_row_image = MINIMAL");
        assertThat(source().check()).extracting(Finding::severity).containsExactly(Finding.Severity.WARNING);
        assertStreams(source());
    }

    @Test
    void streamsWithAnOddOrEmptyPassword() {
        for (String password : List.of(" a$b{c} &=\"?# ", "")) {
            Source source = as("odd", "", MySqlErrors.GRANTS, "database.password", password);
            sql("ALTER USER odd IDENTIFIED BY '" + password + "'");
            assertStreams(source);
        }
    }
}
