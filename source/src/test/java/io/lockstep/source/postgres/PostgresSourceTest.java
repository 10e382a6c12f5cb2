package io.lockstep.source.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockstep.model.Change;
import io.lockstep.model.Finding;
import io.lockstep.model.Position;
import io.lockstep.model.Problem;
import io.lockstep.model.source.Source;
import io.lockstep.model.source.StreamStart;
import io.lockstep.testkit.Await;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What PostgreSQL adds to {@link PostgresContractTest}: roles, publications, slots and TLS. */
class PostgresSourceTest extends OnSharedPostgres {
    private static final String[] PLAIN = {"database.user", "plain", "database.password", "secret"};

    @BeforeEach
    void table() {
        sql("CREATE TABLE t (id int PRIMARY KEY)");
    }

    private static List<Finding> errors(Source source) {
        return source.check().stream()
                .filter(finding -> finding.severity() == Finding.Severity.ERROR)
                .toList();
    }

    @Test
    void worksWithoutASuperuserOnceThePrintedStatementsHaveRun() {
        sql("""
                CREATE ROLE plain LOGIN PASSWORD 'secret'; CREATE ROLE other; ALTER TABLE t OWNER TO other;
                CREATE SCHEMA shed; CREATE TABLE shed.tools (n int); ALTER TABLE shed.tools OWNER TO plain;
                ALTER TABLE shed.tools ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY""");
        Source source = source(PLAIN);
        assertThatThrownBy(() -> source.open(new StreamStart.Fresh()))
                .isInstanceOf(Problem.Refusal.class)
                .hasMessageContaining("ALTER ROLE \"plain\" REPLICATION;");
        assertThat(sql("SELECT count(*) FROM pg_publication")).isEqualTo("0");
        assertThat(errors(source)).singleElement().satisfies(error -> sql(error.fix()));
        assertThat(errors(source)).isEmpty();

        StreamFollower follower = follow(source, new StreamStart.Fresh());
        sql("INSERT INTO t VALUES (1); INSERT INTO shed.tools VALUES (2)");
        assertThat(follower.story()).containsExactly("t Insert[after=[1]]", "tools Insert[after=[2]]");
        follower.close();
        assertThat(source.teardown(Map.of()))
                .containsExactlyInAnyOrder(
                        "replication slot lockstep_test",
                        "publication lockstep_test",
                        "publication lockstep_test__inserts");
        assertThat(source.teardown(Map.of())).isEmpty();
    }

    @Test
    void namesTheStatementWhenANewTableIsNotItsOwn() {
        sql(
                "CREATE ROLE plain LOGIN REPLICATION PASSWORD 'secret'; GRANT CREATE ON DATABASE app TO plain; ALTER TABLE t OWNER TO plain");
        StreamFollower follower = follow(source(PLAIN), new StreamStart.Fresh());
        sql("CREATE TABLE theirs (id int PRIMARY KEY)");

        assertThat(follower.catchUp()).last().isInstanceOfSatisfying(Change.TableFailure.class, failure -> assertThat(
                        failure.cause())
                .contains("does not own public.theirs", "OWNER TO \"plain\"")
                .endsWith("Fix: GRANT \"" + SERVER.user() + "\" TO \"plain\";"));
    }

    @Test
    void namesTheGrantForTheSchemaOfAKeysType() {
        sql("""
                CREATE SCHEMA closed; CREATE EXTENSION ltree SCHEMA closed; CREATE TABLE paths (p closed.ltree PRIMARY KEY);
                CREATE ROLE plain LOGIN REPLICATION PASSWORD 'secret'""");

        assertThat(source(PLAIN).check())
                .anyMatch(finding -> finding.fix().equals("GRANT USAGE ON SCHEMA closed TO \"plain\";"));
    }

    @Test
    void usesAnExistingPublicationAsItIsWithNoRightButSelect() {
        sql("""
                CREATE TABLE unlisted (id int PRIMARY KEY); CREATE PUBLICATION theirs FOR TABLE t;
                CREATE ROLE plain LOGIN REPLICATION PASSWORD 'secret'; GRANT SELECT ON t TO plain""");
        Source source = source("database.user", "plain", "database.password", "secret", "publication.name", "theirs");
        assertThat(source.check()).anyMatch(finding -> finding.fix().contains("ADD TABLE \"public\".\"unlisted\""));
        assertThat(source.survey()).extracting(survey -> survey.schema().id()).containsExactly(T);
        StreamFollower follower = follow(source, new StreamStart.Fresh());
        sql("INSERT INTO t VALUES (1); INSERT INTO unlisted VALUES (1)");

        assertThat(follower.story()).containsExactly("t Insert[after=[1]]");
        follower.close();
        assertThat(source.teardown(Map.of())).containsExactly("replication slot lockstep_test");
        assertThat(sql("SELECT pubname, tablename FROM pg_publication_tables")).isEqualTo("theirs\tt");
    }

    @Test
    void goesOnFromAnotherReadersSlot() {
        sql("CREATE TABLE altered (id int PRIMARY KEY); CREATE PUBLICATION theirs FOR ALL TABLES");
        String lsn = sql("SELECT lsn - '0/0' FROM pg_create_logical_replication_slot('theirs', 'pgoutput')");
        sql("INSERT INTO t VALUES (1); INSERT INTO altered VALUES (1); ALTER TABLE altered ADD n int DEFAULT 5");
        Source source = source("slot.name", "theirs", "publication.name", "theirs");
        StreamFollower follower =
                follow(source, new StreamStart.Elsewhere(new Position(Map.of("lsn", lsn)), Map.of(), List.of()));

        assertThat(follower.tableList.gap()).isNull();
        assertThat(follower.story()).containsExactly("t Insert[after=[1]]", "altered backfill");
    }

    @Test
    void anInvalidatedSlotIsAGap() {
        StreamFollower first = follow();
        first.close();
        sql("ALTER SYSTEM SET max_slot_wal_keep_size = 0; SELECT pg_reload_conf()");
        Await.until("the slot is lost", () -> sql("""
                        INSERT INTO t SELECT count(*) FROM t; DO $$ BEGIN PERFORM pg_switch_wal(); END $$; CHECKPOINT;
                        SELECT wal_status FROM pg_replication_slots""").equals("lost"));
        sql("ALTER SYSTEM RESET max_slot_wal_keep_size; SELECT pg_reload_conf()");

        assertThatThrownBy(() -> source("on.log.gap", "halt").open(first.latest))
                .isInstanceOf(Problem.Halt.class)
                .hasMessageContainingAll("lockstep_test", "invalidated", "on.log.gap");
        StreamFollower second = follow(source(), first.latest);
        assertThat(second.tableList.gap()).contains("invalidated");
        sql("INSERT INTO t VALUES (-1)");
        assertThat(second.story()).containsExactly("t Insert[after=[-1]]");
    }

    @Test
    void locatesOnlyWhatTheSlotCanSend() {
        StreamFollower follower = follow();
        Position start = follower.latest.position();
        follower.catchUp();
        Map<String, String> later =
                Map.of("lsn", follower.latest.position().fields().get("lsn"));

        assertThat(source().locate(later, start).skips()).isTrue();
        assertThat(source().locate(start.fields(), follower.latest.position()).skips())
                .isFalse();
        Map.of("0/1", "past 0/1", "FF/0", "ends at", "soon", "no position")
                .forEach((lsn, why) -> assertThatThrownBy(() -> source().locate(Map.of("lsn", lsn), start))
                        .isInstanceOf(Problem.Refusal.class)
                        .hasMessageContaining(why));
    }

    @Test
    void refusesASlotThatIsNotItsOwn() {
        follow().catchUp();
        sql("SELECT pg_create_physical_replication_slot('standby')");

        assertThatThrownBy(() ->
                        source("name", "second", "slot.name", "lockstep_test").open(new StreamStart.Fresh()))
                .isInstanceOf(Problem.Refusal.class)
                .hasMessageContaining("was not made by the pipeline 'second'");
        assertThatThrownBy(() -> source("slot.name", "standby").teardown(Map.of()))
                .isInstanceOf(Problem.Refusal.class)
                .hasMessageContaining("slot.name");
    }

    @Test
    void refusesAnUnknownDatabase() {
        assertThatThrownBy(() -> source("database.dbname", "absent").tryLock())
                .isInstanceOf(Problem.Refusal.class)
                .hasMessageContaining("database.dbname");
    }

    @Test
    void verifiesTheServersCertificateOnEveryConnection() {
        String trusted = SERVER.certificate().pem().toString();
        follow(source("database.sslmode", "verify-full", "database.sslrootcert", trusted), new StreamStart.Fresh())
                .catchUp();
        assertThat(
                        sql(
                                "SELECT bool_and(ssl) FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE backend_type = 'walsender'"))
                .isEqualTo("t");

        assertThatThrownBy(() -> source("database.sslmode", "verify-full", "database.sslrootcert", trusted + ".absent")
                        .check())
                .isInstanceOf(Problem.Refusal.class)
                .hasMessageContaining("database.sslrootcert");
    }
}
