package io.lockstep.daemon;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.daemon.rig.Rigs;
import io.lockstep.testkit.scenario.Flavor;
import io.lockstep.testkit.scenario.Rig;
import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Deleting a parent costs work in proportion to its children. Give -Dlockstep.children=N to measure with more. */
@ExtendWith(Rigs.Shared.class)
class CascadeCostTest {
    private static final int CHILDREN = Integer.getInteger("lockstep.children", 100_000);
    private static final int PER_PARENT = 10;
    private static final Duration PATIENCE = Duration.ofMinutes(3);

    @Test
    void readsAndWritesOnlyTheChildren(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.MYSQL);
        // Each parent's children lie all over the table, which is the worst case for finding them.
        rig.source().sql("""
                CREATE TABLE parents (id INT PRIMARY KEY);
                CREATE TABLE children (id INT PRIMARY KEY, parent INT NOT NULL, note CHAR(32));
                SET SESSION cte_max_recursion_depth = %1$d;
                INSERT INTO parents WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < %1$d) TABLE n;
                INSERT INTO children SELECT k.id * %1$d + p.id, (p.id + k.id * 997) %% %1$d, MD5(p.id)
                  FROM parents k, parents p WHERE k.id < %2$d ORDER BY 1;
                SET SESSION foreign_key_checks = 0;
                ALTER TABLE children ADD FOREIGN KEY (parent) REFERENCES parents (id) ON DELETE CASCADE
                """.formatted(CHILDREN / PER_PARENT, PER_PARENT));
        rig.launch();
        rig.await(
                PATIENCE, () -> assertThat(rig.product().log()).contains("Copied app.children", "Copied app.parents"));

        delete(rig, 0, 1);
        delete(rig, 1, 1);
        delete(rig, 2, CHILDREN / 100);

        rig.await(PATIENCE, rig::checkEqual);
    }

    /** Deletes parents one to a transaction, as fast as MySQL can. */
    private static void delete(Rig rig, int from, int count) {
        String newest = rig.replica().sql("SELECT max(_version) FROM app.children");
        String since = rig.replica().sql("SELECT now64(6)");
        long examined = examined(rig);
        long begun = System.nanoTime();
        rig.source()
                .sql(IntStream.range(from, from + count)
                        .mapToObj("DELETE FROM parents WHERE id = %d;\n"::formatted)
                        .collect(joining()));
        long deleted = System.nanoTime();
        String written = "SELECT uniqExact(id) FROM app.children WHERE _version > " + newest;
        rig.await(PATIENCE, () -> assertThat(rig.replica().sql(written)).isEqualTo("" + count * PER_PARENT));
        long arrived = System.nanoTime();
        examined = examined(rig) - examined;
        rig.replica().sql("SYSTEM FLUSH LOGS");
        System.out.printf(
                "%d parents deleted in %d ms, and their children %d ms later. MySQL examined %d rows. ClickHouse: %s%n",
                count,
                (deleted - begun) / 1_000_000,
                (arrived - deleted) / 1_000_000,
                examined,
                rig.replica().sql("""
                        SELECT count(), 'look-ups read', sum(read_rows), 'rows and', sum(read_bytes), 'bytes in', sum(query_duration_ms), 'ms'
                        FROM system.query_log WHERE type = 'QueryFinish' AND query_kind = 'Select' AND has(tables, 'app.children')
                          AND query LIKE '%%FINAL%%' AND query_start_time_microseconds > '%s'""".formatted(since)));
        assertThat(examined).isLessThan(1000 + 2L * count * PER_PARENT);
    }

    private static long examined(Rig rig) {
        return Long.parseLong(rig.source()
                .sql(
                        "SELECT sum(SUM_ROWS_EXAMINED) FROM performance_schema.events_statements_summary_by_user_by_event_name"
                                + " WHERE USER = '" + rig.source().user() + "'"));
    }
}
