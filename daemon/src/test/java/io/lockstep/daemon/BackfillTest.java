package io.lockstep.daemon;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.daemon.rig.Http;
import io.lockstep.daemon.rig.Rigs;
import io.lockstep.testkit.Await;
import io.lockstep.testkit.CommandResult;
import io.lockstep.testkit.scenario.Flavor;
import io.lockstep.testkit.scenario.Rig;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Copies that run while the source changes its rows and its schema. */
@ExtendWith(Rigs.Shared.class)
class BackfillTest {
    private static final int ROWS = 800;

    @Test
    void keepsItsProgressThroughSchemaChanges(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.MYSQL);
        rig.source().sql("""
            CREATE TABLE t (code VARCHAR(9) PRIMARY KEY, a INT, b INT);
            INSERT INTO t WITH RECURSIVE s (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < %d)
              SELECT i, i, -i FROM s\
            """.formatted(ROWS));
        rig.configure("copy.rows.per.second", 200);
        rig.configure("copy.threads", 1);
        rig.launch();
        Http api = Http.of(rig);
        swapColumnsHalfway(rig, 0, "c");
        long firstCopy = api.rowsRead();

        rig.replica().sql("INSERT INTO app.t (code, _version) VALUES ('0', 1), ('zz', 1)");
        CompletableFuture<CommandResult> resync =
                CompletableFuture.supplyAsync(() -> rig.run("resync", "--table", "app.t"));
        swapColumnsHalfway(rig, firstCopy, "d");
        resync.join().orThrow();

        // The last range has no end, so it may be read twice.
        assertThat(List.of(firstCopy, api.rowsRead() - firstCopy))
                .allSatisfy(rows -> assertThat(rows).isBetween((long) ROWS, ROWS + 200L));
        assertThat(api.count("copied_rows")).isEqualTo(firstCopy);
    }

    @ParameterizedTest
    @EnumSource
    void resyncsOfBusyTablesTakeNoRowBackAndGiveViewsNothing(Flavor flavor, Rigs rigs) {
        Rig rig = rigs.fresh(flavor);
        rig.source().sql("""
            CREATE TABLE ranged (id int PRIMARY KEY, n int); CREATE TABLE worded (id varchar(9) PRIMARY KEY, n int);
            CREATE TABLE keyless (id int, n int);
            INSERT INTO ranged VALUES (0, 0); INSERT INTO worded VALUES ('0', 0); INSERT INTO keyless VALUES (0, 0), (-1, 0)\
            """);
        if (flavor == Flavor.POSTGRES) {
            rig.source().sql("ALTER TABLE keyless REPLICA IDENTITY FULL");
        }
        rig.start();
        rig.replica().sql("CREATE TABLE app.local_seen (name String) ENGINE = MergeTree ORDER BY name");
        for (String table : List.of("ranged", "worded", "keyless")) {
            rig.replica()
                    .sql("CREATE MATERIALIZED VIEW app.local_%1$s TO app.local_seen AS SELECT '%1$s' AS name"
                                    .formatted(table)
                            + " FROM app." + table + " WHERE NOT is_deleted");
        }

        CompletableFuture<Void> resyncs = CompletableFuture.runAsync(() -> IntStream.range(0, 2)
                .forEach(round -> rig.run("resync", "--all").orThrow()));
        int rounds = 0;
        List<Long> counters = new ArrayList<>();
        while (!resyncs.isDone()) {
            rig.source().sql("""
                UPDATE ranged SET n = n + 1 WHERE id = 0; INSERT INTO ranged VALUES (%1$d, 0);
                UPDATE worded SET n = n + 1 WHERE id = '0'; INSERT INTO worded VALUES ('%1$d', 0);
                UPDATE keyless SET n = n + 1 WHERE id = 0; INSERT INTO keyless VALUES (1, 0)\
                """.formatted(++rounds));
            counters.add(Long.valueOf(rig.replica()
                    .sql("SELECT n FROM app.ranged FINAL WHERE id = 0")
                    .strip()));
            Await.pause(Duration.ofMillis(20));
        }
        resyncs.join();
        rig.sync();

        assertThat(counters).isSorted();
        assertThat(rig.replica()
                        .sql("SELECT count() FROM app.local_seen GROUP BY name")
                        .lines())
                .containsExactlyElementsOf(Collections.nCopies(3, Integer.toString(2 * rounds)));
    }

    @ParameterizedTest
    @EnumSource
    void aKeylessTableFollowsDeletesAndSchemaChangesAndItsCopyEnds(Flavor flavor, Rigs rigs) {
        Rig rig = rigs.fresh(flavor);
        rig.source().sql("""
            CREATE TABLE t (n int, gone int);
            INSERT INTO t WITH RECURSIVE s (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < %d) SELECT i, i FROM s;
            """.formatted(ROWS) + flavor.pick("", "ALTER TABLE t REPLICA IDENTITY FULL"));
        rig.configure("copy.rows.per.second", ROWS / 2);
        rig.launch();
        Http api = Http.of(rig);
        AtomicInteger round = new AtomicInteger();
        // Each attempt is cut short once it has had a quarter of the time that a whole one takes.
        rig.await(() -> {
            if (rowsLeftToRead(api)) {
                Await.pause(Duration.ofMillis(500));
                if (rowsLeftToRead(api)) {
                    rig.source()
                            .sql("DELETE FROM t WHERE n = %1$d; ALTER TABLE t ADD c%1$d int DEFAULT 7"
                                    .formatted(round.incrementAndGet()));
                }
            }
            assertThat(rig.product().log()).containsPattern("Copied \\w+.t:");
        });
        rig.sync();
        rig.await(rig::checkSettled);

        long read = api.rowsRead();
        rig.source().sql("DELETE FROM t WHERE n = 700; ALTER TABLE t DROP COLUMN gone; DELETE FROM t WHERE n = 701");
        rig.sync();
        rig.source()
                .sql("DELETE FROM t WHERE n = 702; ALTER TABLE t RENAME COLUMN n TO m; DELETE FROM t WHERE m = 703");
        rig.sync();
        assertThat(api.rowsRead()).as("%s", rig.product().log()).isEqualTo(read);
    }

    @Test
    void aKeyUpdateUnderAMinimalImageReadsOnlyItsChildren(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.MYSQL);
        rig.source().sql("""
            CREATE TABLE parent (id INT PRIMARY KEY, code INT UNIQUE, n INT);
            CREATE TABLE child (id INT PRIMARY KEY, p INT, n INT, FOREIGN KEY (p) REFERENCES parent (id) ON UPDATE CASCADE);
            CREATE TABLE toy (id INT PRIMARY KEY, c INT, FOREIGN KEY (c) REFERENCES child (id) ON UPDATE CASCADE ON DELETE CASCADE);
            INSERT INTO parent WITH RECURSIVE s (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < 100) SELECT i, i, 0 FROM s;
            INSERT INTO child SELECT id, id, 0 FROM parent; INSERT INTO toy SELECT id, id FROM child""");
        rig.start();
        rig.await(rig::checkSettled);
        Http api = Http.of(rig);
        long read = api.rowsRead();

        String minimal = "SET binlog_row_image = MINIMAL; ";
        rig.source()
                .sql(minimal
                        + "UPDATE parent SET id = id + 1000 WHERE id < 3; UPDATE parent SET id = 1 WHERE id = 1002");
        rig.sync();
        // A child that is itself refetched is ahead of the stream, so its rows come from the source.
        rig.source()
                .sql(minimal
                        + "BEGIN; UPDATE child SET n = 1 WHERE id = 9; UPDATE parent SET id = 0 WHERE id = 3; COMMIT");
        rig.sync();
        rig.await(rig::checkSettled);
        assertThat(api.rowsRead() - read).isLessThan(10);

        // The log lacks the old value of any other column.
        rig.source().sql("""
            CREATE TABLE coded (id INT PRIMARY KEY, code INT, FOREIGN KEY (code) REFERENCES parent (code) ON UPDATE CASCADE);
            INSERT INTO coded VALUES (1, 4);""" + minimal + "UPDATE parent SET code = 0 WHERE id = 4");
        rig.sync();
    }

    private static boolean rowsLeftToRead(Http api) {
        return api.status().findParents("paying").stream()
                .anyMatch(copy -> copy.path("paying").asBoolean()
                        && copy.path("rows_done").asLong() > 1
                        && copy.path("rows_done").asLong() < ROWS * 3 / 4);
    }

    private static void swapColumnsHalfway(Rig rig, long rowsBefore, String added) {
        Http api = Http.of(rig);
        rig.await(() -> assertThat(api.rowsRead()).isGreaterThan(rowsBefore + ROWS / 2));
        rig.source()
                .sql("ALTER TABLE t RENAME COLUMN a TO b, RENAME COLUMN b TO a; ALTER TABLE t ADD " + added
                        + " INT DEFAULT 7");
        rig.sync();
        api.awaitState("streaming");
    }
}
