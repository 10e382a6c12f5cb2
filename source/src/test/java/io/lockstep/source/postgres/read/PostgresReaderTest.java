package io.lockstep.source.postgres.read;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockstep.model.Change;
import io.lockstep.model.Problem;
import io.lockstep.model.Row;
import io.lockstep.model.TableSchema;
import io.lockstep.model.source.Snapshot;
import io.lockstep.model.source.TableReader;
import io.lockstep.model.source.TableReader.KeyRange;
import io.lockstep.source.postgres.OnSharedPostgres;
import io.lockstep.source.postgres.StreamFollower;
import io.lockstep.source.postgres.connection.PostgresConnections;
import io.lockstep.testkit.Await;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class PostgresReaderTest extends OnSharedPostgres {
    private static List<Row> read(TableReader reader, TableSchema schema, KeyRange range) {
        List<Row> rows = new ArrayList<>();
        reader.read(schema, range, null, rows::add);
        return rows;
    }

    @Test
    void rangesHoldEveryRowOnce() {
        sql("""
                CREATE TABLE dense (id smallint PRIMARY KEY); INSERT INTO dense SELECT generate_series(32668, 32767);
                CREATE TABLE sparse (id bigint PRIMARY KEY);
                INSERT INTO sparse SELECT (i - 50) * 180000000000000000 FROM generate_series(1, 100) i;
                CREATE TABLE mixed (word text, raw bytea, PRIMARY KEY (raw, word));
                INSERT INTO mixed SELECT 'it''s \\' || i, int4send(i % 7) FROM generate_series(1, 100) i;
                CREATE SCHEMA "Off path"; CREATE EXTENSION ltree SCHEMA "Off path";
                CREATE EXTENSION citext SCHEMA "Off path"; CREATE EXTENSION hstore SCHEMA "Off path";
                CREATE DOMAIN handle AS "Off path".citext;
                CREATE TABLE paths (n int, path "Off path".ltree, PRIMARY KEY (n, path));
                INSERT INTO paths SELECT i % 2, ('top.' || i)::"Off path".ltree FROM generate_series(1, 100) i;
                CREATE TABLE handles (name handle PRIMARY KEY);
                INSERT INTO handles SELECT translate(i::text, '0123456789', 'aBcDeFgH_é') FROM generate_series(1, 100) i;
                CREATE TABLE maps (map "Off path".hstore PRIMARY KEY);
                INSERT INTO maps SELECT "Off path".hstore('k', i::text) FROM generate_series(1, 100) i; ANALYZE""");
        StreamFollower follower = follow();
        TableReader reader = follower.stream.reader();
        for (TableSchema schema : follower.tableList.tables()) {
            List<Row> rows = new ArrayList<>();
            List<Integer> sizes = new ArrayList<>();
            List<String> after = null;
            do {
                List<String> upTo = reader.split(schema, after, 30);
                List<Row> range = read(reader, schema, new KeyRange(after, upTo));
                rows.addAll(range);
                sizes.add(range.size());
                after = upTo;
            } while (after != null);
            assertThat(sizes).as("%s", schema.id()).containsExactly(30, 30, 30, 10);
            assertThat(rows).doesNotHaveDuplicates();
            List<Row> refetched = new ArrayList<>();
            reader.read(schema, schema.names(), rows, refetched::add);
            assertThat(refetched).containsExactlyInAnyOrderElementsOf(rows);
            assertThat(reader.estimate(schema).rows()).isGreaterThanOrEqualTo(100);
        }
    }

    @Test
    void readsThroughRenamesButNotThroughAChangeOfType() {
        sql("CREATE TABLE t (id int PRIMARY KEY, a int, b int); INSERT INTO t VALUES (1, 2, 3)");
        StreamFollower follower = follow();
        sql("""
                ALTER TABLE t RENAME a TO c; ALTER TABLE t RENAME b TO a; ALTER TABLE t RENAME TO u;
                CREATE TABLE t (id int PRIMARY KEY, a int, b int)""");
        assertThat(read(follower.stream.reader(), follower.schema("t"), KeyRange.ALL))
                .containsExactly(new Row(1L, 2L, 3L));

        sql("ALTER TABLE u ALTER a TYPE text");
        assertThatThrownBy(() -> read(follower.stream.reader(), follower.schema("t"), KeyRange.ALL))
                .isInstanceOf(Problem.SchemaChanged.class);
    }

    @Test
    void refusesAConditionThatIsNoSqlOrThatWrites() {
        sql("CREATE TABLE t (id serial PRIMARY KEY); INSERT INTO t VALUES (1)");
        StreamFollower follower = follow();
        for (String where : List.of("nothing = 1", "id = 'x'", "id <", "id = nextval('t_id_seq')")) {
            assertThatThrownBy(
                            () -> follower.stream.reader().read(follower.schema("t"), KeyRange.ALL, where, row -> {}))
                    .isInstanceOf(Problem.Refusal.class)
                    .hasMessageContaining("public.t");
        }
    }

    @Test
    void aSnapshotKnowsWhichTransactionsItHolds() throws SQLException {
        sql("CREATE TABLE t (n int)");
        StreamFollower follower = follow();
        Connection open = session("BEGIN; INSERT INTO t VALUES (2)");
        sql("INSERT INTO t VALUES (1)");
        Snapshot snapshot = closeLater(follower.stream.reader().snapshot(follower.schema("t")));
        PostgresConnections.rows(open, "COMMIT");
        sql("INSERT INTO t VALUES (3)");
        List<Row> rows = new ArrayList<>();
        snapshot.read(rows::add);

        assertThat(rows).containsExactly(new Row(1L));
        assertThat(follower.catchUp().stream()
                        .filter(Change.Rows.class::isInstance)
                        .map(change -> snapshot.holds(((Change.Rows) change).transaction())))
                .containsExactly(Snapshot.Holds.YES, Snapshot.Holds.NO, Snapshot.Holds.NO);
    }

    @Test
    void waitsForACommitThatTheStreamHasShownButAStandbyHoldsUp() throws Exception {
        sql("CREATE TABLE t (id int PRIMARY KEY)");
        StreamFollower follower = follow();
        sql("ALTER SYSTEM SET synchronous_standby_names = 'absent'; SELECT pg_reload_conf()");
        CompletableFuture<List<Row>> reading;
        try {
            // The setting takes effect once the checkpointer has read it.
            AtomicInteger id = new AtomicInteger();
            Await.until("a commit waits", () -> {
                new Thread(() -> sql("INSERT INTO t VALUES (" + id.incrementAndGet() + ")")).start();
                return !sql("SELECT pid FROM pg_stat_activity WHERE wait_event = 'SyncRep'")
                        .isEmpty();
            });
            int streamed = follower.story().size();
            assertThat(Integer.parseInt(sql("SELECT count(*) FROM t"))).isLessThan(streamed);
            reading = CompletableFuture.supplyAsync(
                            () -> read(follower.stream.reader(), follower.schema("t"), KeyRange.ALL))
                    .whenComplete((rows, failure) -> assertThat(rows).hasSizeGreaterThanOrEqualTo(streamed));
            Await.pause(Duration.ofMillis(300));
        } finally {
            sql("ALTER SYSTEM RESET synchronous_standby_names; SELECT pg_reload_conf()");
        }
        assertThat(reading).succeedsWithin(Await.PATIENCE);
    }

    @Test
    void floatsKeepEveryDigitWhateverTheDatabaseShows() {
        sql("""
                ALTER DATABASE app SET extra_float_digits = -10;
                CREATE TABLE t (id int PRIMARY KEY, ratio float8); INSERT INTO t VALUES (1, 0.30000000000000004)""");
        StreamFollower follower = follow();
        sql("INSERT INTO t SELECT 2, ratio FROM t");

        assertThat(follower.story()).containsExactly("t Insert[after=[2, 0.30000000000000004]]");
        assertThat(read(follower.stream.reader(), follower.schema("t"), KeyRange.ALL))
                .contains(new Row(1L, 0.30000000000000004));
    }
}
