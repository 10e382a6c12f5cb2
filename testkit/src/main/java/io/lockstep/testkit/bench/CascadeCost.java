package io.lockstep.testkit.bench;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.lockstep.testkit.scenario.Rig;
import java.util.Arrays;

/** What the delete of one parent costs, whose ten children lie all over a large table. */
record CascadeCost(Stopwatch watch) {
    private static final int PER_PARENT = 10;
    private static final int ROWS_PER_STATEMENT = 100_000;
    private static final int DELETES = 5;

    ObjectNode measure(int children) {
        int parents = Math.max(DELETES + 1, children / PER_PARENT);
        String text = "concat('key-', %s)";
        // Under MySQL's default collation, half of the children spell their parent's key in another way.
        String respelled = watch.rig().flavor().pick("concat(if(n >= " + 5 * parents + ", 'KEY-', 'key-'), %s)", text);
        return Stopwatch.figures()
                .<ObjectNode>set("integer_key", measure(parents, "int", "%s", "%s"))
                .set("string_key", measure(parents, "varchar(20)", text, respelled));
    }

    /** The two keys are expressions of a parent's number. */
    private ObjectNode measure(int parents, String type, String parentKey, String childKey) {
        Rig rig = watch.rig();
        rig.reset();
        // The foreign key comes last and unchecked, so that its index is built by one sort.
        watch.write(
                "CREATE TABLE parents (id %1$s PRIMARY KEY); CREATE TABLE children (id int PRIMARY KEY, parent %1$s);"
                                .formatted(type)
                        + fill("parents", parentKey.formatted("n"), parents)
                        + fill("children", "n, " + childKey.formatted("n % " + parents), parents * PER_PARENT)
                        + "CREATE INDEX of_parent ON children (parent);"
                        + rig.flavor().pick("SET foreign_key_checks = 0;", "")
                        + "ALTER TABLE children ADD FOREIGN KEY (parent) REFERENCES parents (id) ON DELETE CASCADE"
                        + rig.flavor().pick("", " NOT VALID"));
        rig.launch();
        String rows = "SELECT count() >= " + parents * PER_PARENT + " FROM app.children";
        watch.reach(new Stopwatch.Goal(rows, rows, "1"));
        rig.await(Stopwatch.PATIENCE, rig::checkSettled);

        double[] seconds = new double[DELETES];
        long written = 0;
        for (int i = 0; i < DELETES; i++) {
            String newer = " FROM app.children WHERE _version > "
                    + rig.replica().sql("SELECT max(_version) FROM app.children");
            watch.write("DELETE FROM parents WHERE id = " + parentKey.formatted(i));
            long deleted = System.nanoTime();
            String ids = "%d, %d".formatted(i, i + (PER_PARENT - 1) * parents);
            String gone = "SELECT count() = 0 FROM app.children FINAL WHERE id IN (" + ids + ")";
            seconds[i] = Stopwatch.rounded((watch.reach(new Stopwatch.Goal(gone, gone, "1")) - deleted) / 1e9);
            rig.writeMark();
            watch.reach(new Stopwatch.Goal(
                    gone, "SELECT count() FROM app.children FINAL", "" + (parents - i - 1) * PER_PARENT));
            rig.await(Stopwatch.PATIENCE, rig::checkSettled);
            written = Math.max(written, Long.parseLong(rig.replica().sql("SELECT count()" + newer)));
        }
        watch.product().stop();
        Arrays.sort(seconds);
        return Stopwatch.figures()
                .put("most_rows_written", written)
                .put("median_seconds", seconds[DELETES / 2])
                .put("max_seconds", seconds[DELETES - 1]);
    }

    private String fill(String table, String values, int rows) {
        StringBuilder script = new StringBuilder(watch.rig()
                .flavor()
                .pick(
                        "SET sql_log_bin = 0, /*!80000 cte_max_recursion_depth */ /*M! max_recursive_iterations */ = "
                                + ROWS_PER_STATEMENT + ";",
                        ""));
        for (int from = 0; from < rows; from += ROWS_PER_STATEMENT) {
            script.append(BenchTable.insert(
                    watch.rig().flavor(), table, values, from, Math.min(rows, from + ROWS_PER_STATEMENT) - 1));
        }
        return script.toString();
    }
}
