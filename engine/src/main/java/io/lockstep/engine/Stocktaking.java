package io.lockstep.engine;

import static java.util.stream.Collectors.toMap;

import io.lockstep.config.Settings;
import io.lockstep.model.Change;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.TableId;
import io.lockstep.model.TableShape;
import io.lockstep.model.source.Start;
import io.lockstep.store.Checkpoint;
import io.lockstep.store.Debt;
import io.lockstep.writer.ReplicaTable;
import io.lockstep.writer.Step;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** The start of a run: finishes the last one's journal, and squares the saved tables with the feed's inventory. */
record Stocktaking(
        Settings settings,
        Opening opening,
        Replica replica,
        Tables tables,
        Reconciler reconciler,
        SchemaFollower follower,
        Journal journal,
        Board board) {

    void take(Change.Inventory inventory) {
        finishJournal();
        tables.relink();
        oweWhatReplayMisses();
        Map<TableId, TableShape> shapes = inventory.tables().stream().collect(toMap(TableShape::id, shape -> shape));
        List<SchemaChange> changes = new ArrayList<>();
        for (Table table : List.copyOf(tables.all())) {
            TableShape shape = shapes.get(table.id());
            boolean ours = settings.filter().includes(table.id())
                    && settings.naming().replicaOf(table.id()).equals(table.replica());
            if (!ours) {
                tables.remove(table);
                release(table);
                board.warn(table.replica() + " is no longer written to, as configured. It stays as it is.");
            } else if (shape == null) {
                changes.add(new SchemaChange.Drop(table.id()));
            } else if (!shape.equals(table.shape())) {
                changes.add(Alters.byName(table.shape(), shape));
            }
        }
        String gap = inventory.gap();
        if (gap != null) {
            board.warn(gap + " Every table is copied again.");
            tables.all().forEach(table -> table.recopy("a gap in the log"));
        }
        if (opening.start() instanceof Start.Fresh) {
            tables.all().forEach(table -> table.recopy("another source"));
        }
        List<TableShape> fresh = inventory.tables().stream()
                .filter(shape -> tables.find(shape.id()).isEmpty())
                .toList();
        changes.addAll(admit(fresh, gap == null ? opening.trust() : Opening.Trust.NONE));
        follower.follow(changes, Instant.now(), inventory.position(), inventory.notes());
    }

    private void release(Table table) {
        replica.catalog()
                .describeOwn(table.replica(), replica.ownership())
                .ifPresent(actual -> replica.ownership().release(actual).run(replica.clickHouse()));
    }

    private void finishJournal() {
        List<Step> steps = journal.unfinished();
        if (steps.isEmpty()) {
            return;
        }
        if (opening.skipsDdl()) {
            board.warn("Passing over " + steps.get(0).sql() + " and what follows it. Every table is copied again.");
            tables.all().forEach(table -> table.recopy("a schema change was skipped"));
        }
        journal.run(opening.skipsDdl() ? List.of() : steps);
    }

    /** Cascades and keyless rows are followed by what the replica holds, which must then stand where the stream does. */
    private void oweWhatReplayMisses() {
        Checkpoint.Jump jump = opening.jump();
        for (Table table : tables.all()) {
            TableShape shape = table.shape();
            if (jump != null
                    && (jump.owesAll()
                            || shape.keyless()
                            || !shape.foreignKeys().isEmpty())) {
                table.recopy("a restart from another position");
            }
            if (table.readAheadOf(0)) {
                tables.descendants(table)
                        .forEach(child -> child.oweRecurring("a restart during a cascade", new Debt.Whole()));
            }
        }
    }

    private List<SchemaChange> admit(List<TableShape> shapes, Opening.Trust trust) {
        Function<TableShape, TableId> name = shape -> settings.naming().replicaOf(shape.id());
        Map<TableId, ReplicaTable> existing = trust == Opening.Trust.NONE
                ? Map.of()
                : replica.describe(shapes.stream().map(name).toList());
        List<SchemaChange> creations = new ArrayList<>();
        for (TableShape shape : shapes) {
            ReplicaTable actual = existing.get(name.apply(shape));
            if (actual == null) {
                creations.add(new SchemaChange.Create(shape, trust == Opening.Trust.ALL));
            } else {
                Table table = new Table(shape, actual.name());
                tables.add(table);
                reconciler.trust(table, actual);
            }
        }
        return creations;
    }
}
