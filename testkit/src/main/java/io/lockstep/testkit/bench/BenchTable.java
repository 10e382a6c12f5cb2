package io.lockstep.testkit.bench;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.lockstep.testkit.SourceServer;
import io.lockstep.testkit.scenario.Flavor;
import io.lockstep.testkit.scenario.Rig;
import java.util.function.BiFunction;

/** One table on otherwise empty servers, and the work that can be timed on it. */
final class BenchTable {
    private static final String DIGEST = "SELECT count(*), coalesce(sum(k), 0), coalesce(sum(length(c)), 0) FROM ";

    private final Stopwatch watch;
    private final Rig rig;
    private final BenchSchema schema;
    private final int rows;
    private String filter = "true";

    /** Resets the rig, and fills the table on the source. */
    BenchTable(Stopwatch watch, BenchSchema schema, int rows) {
        this.watch = watch;
        this.rig = watch.rig();
        this.schema = schema;
        this.rows = rows;
        rig.reset();
        watch.write("CREATE TABLE t (" + schema.columns() + ");" + inserts(1, rows));
    }

    /** Leaves out a tenth of the rows, and hashes the text that the digest does not measure. */
    BenchTable shaped() {
        filter = "k % 10 <> 0";
        rig.configure("databases.app.tables.t.where", filter);
        rig.configure("column.mask.hash.v2.SHA-256.with.salt.bench", "t.pad");
        return this;
    }

    ObjectNode copy() {
        return catchUp(rows);
    }

    ObjectNode copyBesidePull() {
        SourceServer source = rig.source();
        String pull =
                "CREATE TABLE default.pulled ENGINE = ReplacingMergeTree ORDER BY id AS SELECT * FROM %s('%s:%d', 'app', 't', '%s', '%s')"
                        .formatted(
                                rig.flavor().pick("mysql", "postgresql"),
                                source.host(),
                                source.port(),
                                source.user(),
                                source.password());
        double pulled = Stopwatch.seconds(() -> rig.replica().sql(pull));
        rig.replica().sql("DROP TABLE default.pulled SYNC");
        return Stopwatch.beside(copy(), "clickhouse_pull_seconds", pulled);
    }

    /**
     * With no daemon running, so that both times include a start of the process and of the pipeline. The merge of the
     * copied parts counts for neither.
     */
    ObjectNode verifyBesideCopy() {
        double copied = copy().path("seconds").asDouble();
        rig.await(Stopwatch.PATIENCE, () -> {
            if (!rig.replica().sql("SELECT count() FROM system.merges").equals("0")) {
                throw new AssertionError("ClickHouse is still merging");
            }
        });
        double verified = Stopwatch.seconds(() -> rig.run("verify").orThrow());
        return Stopwatch.beside(Stopwatch.figures().put("seconds", verified), "copy_seconds", copied);
    }

    ObjectNode restart() {
        return catchUp(0);
    }

    /** As many changes as the table has rows: half inserts, four tenths updates, and deletes. Needs the usual key. */
    ObjectNode bulkBacklog() {
        int inserted = rows / 2;
        int updated = rows * 2 / 5;
        return backlog(
                rows,
                inserts(rows + 1, inserted)
                        + batches(1, updated, "UPDATE t SET k = k + 1 WHERE id BETWEEN %d AND %d;"::formatted)
                        + batches(
                                rows / 2 + 1,
                                rows - inserted - updated,
                                "DELETE FROM t WHERE id BETWEEN %d AND %d;"::formatted));
    }

    /** Needs the usual key. */
    ObjectNode singleRowBacklog() {
        String touch = rig.flavor().pick("""
                DELIMITER //
                CREATE PROCEDURE touch(n int) WHILE n > 0 DO UPDATE t SET k = k + 1 WHERE id = n; SET n = n - 1; END WHILE//
                CALL touch(%d)""", """
                DO $$ BEGIN FOR n IN 1..%d LOOP UPDATE t SET k = k + 1 WHERE id = n; COMMIT; END LOOP; END $$""");
        return backlog(rows / 10, touch.formatted(rows / 10));
    }

    /** Doubles the table, and updates the rows of one value of {@code k} in ten. */
    ObjectNode growth() {
        return backlog(rows + rows / 5L, inserts(rows + 1, rows) + "UPDATE t SET k = k + 1 WHERE k % 10 = 0");
    }

    ObjectNode oneTransaction(int size) {
        return backlog(size, "BEGIN;" + inserts(rows + 1, size) + "COMMIT");
    }

    private ObjectNode backlog(long changes, String script) {
        double wrote = watch.write(script);
        return Stopwatch.beside(catchUp(changes), "source_write_seconds", wrote);
    }

    /** For a replica that the daemon has not written. */
    void requireEqual() {
        String wanted = rig.source().sql(DIGEST + "t");
        String found = rig.replica().sql(DIGEST + "app.t FINAL");
        if (!found.equals(wanted)) {
            throw new AssertionError("the source's digest is " + wanted + ", and the replica's " + found);
        }
    }

    private ObjectNode catchUp(long changes) {
        String wanted = rig.source().sql(DIGEST + "t WHERE " + filter);
        String enoughRows = "SELECT count() >= " + wanted.split("\t")[0] + " FROM app.t";
        return watch.catchUp(changes, new Stopwatch.Goal(enoughRows, DIGEST + "app.t FINAL", wanted));
    }

    private String inserts(int first, int count) {
        return batches(first, count, (from, to) -> insert(rig.flavor(), "t", schema.values(), from, to));
    }

    /** One statement that adds these values for each {@code n} of a range. */
    static String insert(Flavor flavor, String table, String values, int from, int to) {
        return flavor == Flavor.MYSQL
                ? "INSERT INTO %s WITH RECURSIVE s(n) AS (SELECT %d UNION ALL SELECT n + 1 FROM s WHERE n < %d) SELECT %s FROM s;\n"
                        .formatted(table, from, to, values)
                : "INSERT INTO %s SELECT %s FROM generate_series(%d, %d) n;\n".formatted(table, values, from, to);
    }

    private String batches(int first, int count, BiFunction<Integer, Integer, String> statement) {
        StringBuilder script = new StringBuilder();
        for (int from = first; from < first + count; from += schema.rowsPerStatement()) {
            script.append(statement.apply(from, Math.min(from + schema.rowsPerStatement(), first + count) - 1));
        }
        return script.toString();
    }
}
