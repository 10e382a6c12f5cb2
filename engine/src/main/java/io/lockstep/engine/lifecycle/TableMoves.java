package io.lockstep.engine.lifecycle;

import io.lockstep.config.Settings;
import io.lockstep.engine.checkpoint.Journal;
import io.lockstep.engine.status.StatusTracker;
import io.lockstep.engine.table.CapturedTable;
import io.lockstep.engine.table.CapturedTables;
import io.lockstep.engine.table.Replica;
import io.lockstep.model.Shaping;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.writer.client.Step;
import io.lockstep.writer.table.MergedTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Moves the replica tables whose {@code name} or {@code merge_into} has changed since the last run. */
record TableMoves(Settings settings, Replica replica, CapturedTables tables, Journal journal, StatusTracker status) {
    void run(Map<TableId, TableSchema> schemas) {
        List<MovePlan.SavedTable> saved = tables.all().stream()
                .map(table -> new MovePlan.SavedTable(table.schema(), table.replica()))
                .toList();
        MovePlan plan = new MovePlan(settings, replica, saved, schemas);
        plan.require();
        List<CapturedTable> waiting = new ArrayList<>();
        plan.moving().forEach(table -> waiting.add(tables.get(table.schema().id())));
        if (waiting.isEmpty()) {
            return;
        }
        List<Step> steps = new ArrayList<>();
        plan.emptied().forEach(name -> steps.add(replica.ddl().drop(name)));
        waiting.forEach(table -> status.warn("Moving " + table.replica() + " to " + name(table)
                + ", as configured. Views still read the old name."));
        while (!waiting.isEmpty()) {
            CapturedTable next = waiting.stream()
                    .filter(table -> !tables.writesTo(name(table)))
                    .findFirst()
                    .orElse(null);
            if (next == null) {
                // Names are swapped.
                CapturedTable first = waiting.get(0);
                move(
                        first,
                        new TableId(
                                first.replica().namespace(),
                                "_lockstep_moving_"
                                        + Shaping.digest(first.replica().name())),
                        steps);
            } else {
                move(next, name(next), steps);
                waiting.remove(next);
            }
        }
        journal.run(steps);
        MergedTable.all(replica.clickHouse())
                .forEach(name -> new MergedTable(replica.clickHouse(), replica.ddl(), name).update());
    }

    private void move(CapturedTable table, TableId to, List<Step> steps) {
        steps.add(replica.ddl().createDatabase(to.namespace()));
        steps.addAll(replica.trash().move(table.replica(), to));
        tables.rename(table, table.id(), to, 0);
    }

    private TableId name(CapturedTable table) {
        return settings.naming().replicaOf(table.id());
    }
}
