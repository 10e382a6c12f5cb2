package io.lockstep.source.postgres.stream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockstep.model.Change;
import io.lockstep.model.Position;
import io.lockstep.model.Problem;
import io.lockstep.model.source.SourceMonitor;
import io.lockstep.model.source.StreamStart;
import io.lockstep.source.postgres.OnSharedPostgres;
import io.lockstep.source.postgres.StreamFollower;
import io.lockstep.source.postgres.connection.PgSql;
import io.lockstep.source.postgres.connection.PostgresConnections;
import io.lockstep.source.postgres.wal.Lsn;
import io.lockstep.testkit.Await;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The stream through Debezium's engine. These tests hold the assumptions that {@code WalConnector} makes about it. */
class PostgresChangeStreamTest extends OnSharedPostgres {
    private static final String CONFIRMED = "SELECT confirmed_flush_lsn FROM pg_replication_slots";

    @BeforeEach
    void table() {
        sql("CREATE TABLE t (id int PRIMARY KEY, n int)");
    }

    @Test
    void deliversInCommitOrderAndResumesExactly() throws SQLException {
        StreamFollower first = follow();
        Connection slow = session("BEGIN; INSERT INTO t VALUES (1, 1)");
        sql("INSERT INTO t VALUES (2, 2)");
        assertThat(first.story()).containsExactly("t Insert[after=[2, 2]]");
        first.close();
        PostgresConnections.rows(slow, "COMMIT");
        sql("UPDATE t SET id = 3 WHERE id = 2; DELETE FROM t WHERE id = 1");

        assertThat(follow(source(), first.latest).story())
                .containsExactly(
                        "t Insert[after=[1, 1]]",
                        "t Update[before=[2, null], after=[3, 2]]",
                        "t Delete[before=[1, null]]");
    }

    @Test
    void resumesAtEachBarrierInsideATransactionWithTheSameOrdinals() {
        StreamFollower first = follow();
        sql("""
                BEGIN; INSERT INTO t VALUES (1, 1); TRUNCATE t; INSERT INTO t VALUES (2, 2); TRUNCATE t;
                INSERT INTO t VALUES (3, 3); ALTER TABLE t DROP n; INSERT INTO t VALUES (4); COMMIT""");
        List<Change> all = first.catchUp();
        first.close();
        assertThat(all).hasSize(7);

        for (int barrier : new int[] {1, 3, 5}) {
            try (StreamFollower again = follow(source(), first.resumes.get(all.get(barrier)))) {
                List<Change> rest = again.catchUp();
                assertThat(StreamFollower.story(rest)).isEqualTo(StreamFollower.story(all.subList(barrier + 1, 7)));
                assertThat(rest.get(0)).isEqualTo(all.get(barrier + 1));
            }
        }
    }

    @Test
    void confirmsWhatWasAcknowledgedAndNoMore() {
        StreamFollower follower = follow();
        sql("INSERT INTO t VALUES (1, 1)");
        follower.catchUp();
        Position saved = follower.latest.position();
        sql("INSERT INTO t VALUES (2, 2)");
        follower.catchUp();
        follower.stream.acknowledge(saved);

        Await.untilAsserted(
                () -> assertThat(sql(CONFIRMED)).isEqualTo(saved.fields().get("lsn")));
        follower.catchUp();
        follower.close();
        Await.until("the slot is free", () -> sql("SELECT active FROM pg_replication_slots")
                .equals("f"));
        assertThat(sql(CONFIRMED)).isEqualTo(saved.fields().get("lsn"));
    }

    @Test
    void advancesWhileOnlyAnotherDatabaseWrites() {
        StreamFollower follower = follow();
        String written = SERVER.sql(
                "postgres", "CREATE TABLE elsewhere AS SELECT 1; DROP TABLE elsewhere; SELECT pg_current_wal_lsn()");
        assertThat(follower.catchUp()).isEmpty();
        follower.stream.acknowledge(follower.latest.position());

        Await.until("the slot has passed it", () -> Lsn.parse(sql(CONFIRMED)).isAfter(Lsn.parse(written)));
        SourceMonitor monitor = closeLater(source().monitor());
        Await.until("retained WAL is known", () -> monitor.retainedBytes().orElse(0) > 0);
    }

    @Test
    void holdsALargeTransactionBackAndOutlastsTheSendersTimeout() {
        sql("CREATE TABLE big (id int PRIMARY KEY, body text); ALTER DATABASE app SET wal_sender_timeout = '3s'");
        StreamFollower follower = follow();
        follower.catchUp();
        sql("INSERT INTO big SELECT i, repeat('x', 100000) FROM generate_series(1, 800) i");
        Await.until(
                "the sender waits",
                () -> sql("SELECT wait_event FROM pg_stat_activity WHERE backend_type = 'walsender'")
                        .matches("(?i).*WriteData"));
        Await.pause(Duration.ofSeconds(5));
        int buffered = rowsIn(follower.stream.poll(Duration.ZERO));
        assertThat(buffered).isBetween(1, 125);
        assertThat(rowsIn(follower.catchUp())).isEqualTo(800 - buffered);
    }

    private static int rowsIn(List<Change> changes) {
        return changes.stream()
                .mapToInt(change ->
                        change instanceof Change.Rows rows ? rows.changes().size() : 0)
                .sum();
    }

    @Test
    void endsWithAnOutageWhenItsConnectionDoesAndNeverReconnects() {
        StreamFollower follower = follow();
        follower.catchUp();
        sql("SELECT pg_terminate_backend(active_pid, 5000) FROM pg_replication_slots");

        assertThatThrownBy(follower::catchUp).isInstanceOf(Problem.Outage.class);
        follower.close();
        Await.until(
                "every connection is closed",
                () -> sql("SELECT count(*) FROM pg_stat_activity WHERE datname = 'app' AND pid <> pg_backend_pid()"
                                + " AND backend_type <> 'autovacuum worker'")
                        .equals("0"));
    }

    @Test
    void leavesNoTransactionOpen() {
        follow().catchUp();

        Await.until(
                "no session of the stream is in a transaction",
                () -> sql("SELECT pid FROM pg_stat_activity WHERE state = 'idle in transaction'")
                        .isEmpty());
    }

    @Test
    void followsADatabaseOfAnyName() {
        String name = "a/b c+d?e=%$1";
        sql("CREATE DATABASE " + PgSql.name(name));
        SERVER.sql(name, "CREATE TABLE t (id int PRIMARY KEY)");
        StreamFollower follower = follow(source("database.dbname", name), new StreamStart.Fresh());
        SERVER.sql(name, "INSERT INTO t VALUES (1)");

        assertThat(follower.story()).containsExactly("t Insert[after=[1]]");
    }

    @Test
    void refetchesRowsThatTheLogLeavesIncomplete() {
        sql(
                "ALTER TABLE t ADD body text, ALTER body SET STORAGE EXTERNAL; INSERT INTO t VALUES (1, 1, repeat('x', 9000))");
        StreamFollower follower = follow();
        sql("UPDATE t SET n = 2; UPDATE t SET id = 5");

        assertThat(follower.story()).containsExactly("t refetch [1]", "t refetch [1]", "t refetch [5]");
    }

    @Test
    void followsTheCatalogWithNoRowChange() {
        sql("CREATE TABLE u (id int PRIMARY KEY); CREATE TABLE gone (id int)");
        StreamFollower follower = follow();
        sql("""
                BEGIN; ALTER TABLE t RENAME TO x; ALTER TABLE u RENAME TO t; ALTER TABLE x RENAME TO u; DROP TABLE gone;
                ALTER TABLE u RENAME n TO m; ALTER TABLE u ADD k int DEFAULT 7; COMMIT""");

        assertThat(follower.story())
                .containsExactly(
                        "DROP TABLE public.gone",
                        "ALTER TABLE public.t RENAME TO public.t__lockstep_swap",
                        "ALTER TABLE public.u RENAME TO public.t",
                        "ALTER TABLE public.t__lockstep_swap RENAME TO public.u",
                        "alter [Kept[name=id], Kept[name=n], Filled[value=7]]");
    }

    @Test
    void leavesEarlierRowsToTheCopyAlsoAfterARestart() {
        sql("CREATE TABLE u (id int PRIMARY KEY)");
        StreamFollower first = follow();
        first.close();
        sql("""
                ALTER TABLE u ADD k int; INSERT INTO u VALUES (1, 1); INSERT INTO t VALUES (1, 1);
                ALTER TABLE t ALTER n TYPE int USING n * 1000""");
        StreamFollower second = follow(source(), first.latest);
        List<Change> changes = second.catchUp();
        second.close();
        sql("INSERT INTO t VALUES (2, 2)");

        assertThat(StreamFollower.story(changes)).contains("alter [Kept[name=id], Converted[name=n]]");
        assertThat(follow(source(), second.resumes.get(changes.get(0))).story())
                .containsExactly("u Insert[after=[1, 1]]", "t Insert[after=[2, 2]]");
    }

    @Test
    void createsATableOnlyOnceItsEarlierWritersHaveEnded() throws SQLException {
        StreamFollower first = follow();
        first.close();
        sql("CREATE TABLE late (id int PRIMARY KEY)");
        Connection writer = session("BEGIN; INSERT INTO late VALUES (1)");
        session("BEGIN; INSERT INTO t VALUES (1, 1)");
        StreamFollower second = follow(source(), first.latest);
        assertThat(second.story()).isEmpty();
        PostgresConnections.rows(writer, "COMMIT");

        assertThat(second.story()).containsExactly("CREATE TABLE public.late");
    }

    @Test
    void goesOnWhileATableIsLocked() throws SQLException {
        sql(
                "CREATE TABLE u (id int PRIMARY KEY) PARTITION BY RANGE (id); CREATE TABLE u1 PARTITION OF u FOR VALUES FROM (1) TO (9)");
        StreamFollower follower = follow();
        session("BEGIN; LOCK u");
        sql("ALTER TABLE t DROP n; INSERT INTO t VALUES (1)");

        assertThat(follower.story()).containsExactly("alter [Kept[name=id]]", "t Insert[after=[1]]");
    }

    @Test
    void takesATableThatLosesItsKeyOutOfThePublicationUnasked() {
        follow();
        sql("INSERT INTO t VALUES (1, 1); ALTER TABLE t DROP CONSTRAINT t_pkey");

        Await.untilAsserted(
                () -> assertThat(sql("UPDATE t SET n = 2 RETURNING n")).isEqualTo("2"));
    }

    @Test
    void leavesExcludedTablesAndColumnsOut() {
        sql("CREATE TABLE secret (id int PRIMARY KEY)");
        StreamFollower follower = follow(
                source("table.exclude.list", "public.secret", "column.exclude.list", "public.t.n"),
                new StreamStart.Fresh());
        sql(
                "INSERT INTO secret VALUES (1); INSERT INTO t VALUES (1, 1); SELECT pg_logical_emit_message(true, 'lockstep', 'x')");

        assertThat(follower.story()).containsExactly("t Insert[after=[1]]");
        assertThat(sql("SELECT tablename FROM pg_publication_tables")).isEqualTo("t");
    }
}
