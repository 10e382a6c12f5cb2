package io.lockstep.writer.plan;

import static io.lockstep.writer.sql.Sql.quote;

import io.lockstep.config.Layout;
import io.lockstep.writer.client.Step;
import io.lockstep.writer.sql.Sql;
import io.lockstep.writer.table.ClickHouseDdl;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.type.ReplicaColumn;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Collects the steps of an in-place plan, and tracks the table that results. */
final class AlterBuilder {
    private final ClickHouseDdl ddl;
    private final ReplicaTable table;
    private final List<ReplicaColumn> columns;
    private final List<Step> steps = new ArrayList<>();
    private final List<String> backfillReasons = new ArrayList<>();

    AlterBuilder(Layout layout, ReplicaTable table) {
        this.ddl = new ClickHouseDdl(layout.cluster());
        this.table = table;
        this.columns = new ArrayList<>(table.columns());
    }

    Optional<ReplicaColumn> column(String name) {
        return table.with(columns).column(name);
    }

    void drop(String name) {
        columns.remove(index(name));
        step("DROP COLUMN IF EXISTS " + quote(name));
    }

    /** Names may be swapped or rotated, so a column whose new name is taken gets a temporary one first. */
    void rename(Map<String, String> renames) {
        Map<String, String> waiting = new LinkedHashMap<>();
        renames.forEach((from, to) -> {
            if (!from.equals(to)) {
                String next = column(to).isPresent() ? Planner.RENAMING + waiting.size() : to;
                rename(from, next);
                waiting.put(next, to);
            }
        });
        waiting.forEach(this::rename);
    }

    private void rename(String from, String to) {
        if (!from.equals(to)) {
            columns.set(index(from), columns.get(index(from)).named(to));
            step("RENAME COLUMN IF EXISTS " + quote(from) + " TO " + quote(to));
        }
    }

    void add(ReplicaColumn column, @Nullable String after) {
        columns.add(after == null ? 0 : index(after) + 1, column);
        step("ADD COLUMN IF NOT EXISTS " + column.sql() + place(after));
    }

    void modify(ReplicaColumn column) {
        columns.set(index(column.name()), column);
        step("MODIFY COLUMN " + column.sql());
    }

    void comment(ReplicaColumn column, String text) {
        columns.set(index(column.name()), column.commented(text));
        step("COMMENT COLUMN " + quote(column.name()) + " " + Sql.literal(text));
    }

    /** Puts these columns in this order, among themselves. */
    void arrange(List<String> names) {
        for (int i = 1; i < names.size(); i++) {
            if (index(names.get(i)) < index(names.get(i - 1))) {
                ReplicaColumn moved = columns.remove(index(names.get(i)));
                columns.add(index(names.get(i - 1)) + 1, moved);
                step("MODIFY COLUMN " + quote(moved.name()) + " " + moved.type() + place(names.get(i - 1)));
            }
        }
    }

    void requestBackfill(String reason) {
        backfillReasons.add(reason);
    }

    Plan.InPlace plan() {
        return new Plan.InPlace(List.copyOf(steps), table.with(columns), List.copyOf(backfillReasons));
    }

    private int index(String name) {
        return columns.stream().map(ReplicaColumn::name).toList().indexOf(name);
    }

    private void step(String action) {
        steps.add(ddl.alter(table.name(), action));
    }

    private static String place(@Nullable String after) {
        return after == null ? " FIRST" : " AFTER " + quote(after);
    }
}
