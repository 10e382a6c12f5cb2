package io.lockstep.engine.schema;

import static java.util.stream.Collectors.toSet;

import io.lockstep.config.Settings;
import io.lockstep.config.shaping.ShardNames;
import io.lockstep.engine.status.StatusTracker;
import io.lockstep.engine.table.CapturedTables;
import io.lockstep.engine.table.Replica;
import io.lockstep.engine.task.PeriodicTask;
import io.lockstep.model.TableId;
import io.lockstep.writer.table.MergedTable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Keeps each merged table in line with its shards: at once with this pipeline's, and every few seconds with all. */
public final class ShardMerger {
    private final Replica replica;
    private final CapturedTables tables;
    private final StatusTracker status;
    private final Set<TableId> merged;
    private final Set<String> databases;
    private final PeriodicTask updating = new PeriodicTask(Duration.ofSeconds(5), 100, this::update);
    private List<List<Object>> seen = List.of();

    public ShardMerger(Settings settings, Replica replica, CapturedTables tables, StatusTracker status) {
        this.status = status;
        this.replica = replica;
        this.tables = tables;
        this.merged = settings.shaping().mergedTables();
        this.databases =
                merged.stream().map(name -> new ShardNames(name).database()).collect(toSet());
    }

    public void advance() {
        if (merged.isEmpty()) {
            return;
        }
        List<List<Object>> now = tables.all().stream()
                .filter(table -> databases.contains(table.replica().namespace()))
                .map(table -> List.<Object>of(table.replica(), Optional.ofNullable(table.actual())))
                .toList();
        if (now.equals(seen)) {
            updating.runIfDue();
        } else {
            updating.run();
            seen = now;
        }
    }

    private void update() {
        List<String> starved = new ArrayList<>();
        for (TableId name : merged) {
            MergedTable table = new MergedTable(replica.clickHouse(), replica.ddl(), name);
            table.update();
            table.starvedViews().forEach(view -> starved.add(view.problem() + " " + view.fix()));
        }
        status.starvedViews(starved);
    }
}
