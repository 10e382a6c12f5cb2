package io.lockstep.engine.lifecycle;

import static java.util.stream.Collectors.toMap;

import io.lockstep.config.Settings;
import io.lockstep.engine.checkpoint.Journal;
import io.lockstep.engine.schema.Reconciler;
import io.lockstep.engine.schema.SchemaDiff;
import io.lockstep.engine.schema.SchemaFollower;
import io.lockstep.engine.status.StatusTracker;
import io.lockstep.engine.table.CapturedTable;
import io.lockstep.engine.table.CapturedTables;
import io.lockstep.engine.table.Replica;
import io.lockstep.model.Change;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.model.source.StreamStart;
import io.lockstep.store.BackfillRequest;
import io.lockstep.store.Checkpoint;
import io.lockstep.writer.client.Step;
import io.lockstep.writer.table.ReplicaTable;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** The start of a run: finishes the last one's journal, and squares the saved tables with the feed's inventory. */
public record StartupSync(
        Settings settings,
        StartPoint opening,
        Replica replica,
        CapturedTables tables,
        Reconciler reconciler,
        SchemaFollower follower,
        Journal journal,
        StatusTracker board) {

    public void take(Change.TableList inventory) {
        finishJournal();
        tables.relink();
        oweWhatReplayMisses();
        Map<TableId, TableSchema> shapes = inventory.tables().stream().collect(toMap(TableSchema::id, shape -> shape));
        List<SchemaChange> changes = new ArrayList<>();
        for (CapturedTable table : List.copyOf(tables.all())) {
            TableSchema shape = shapes.get(table.id());
            boolean ours = settings.filter().includes(table.id())
                    && settings.naming().replicaOf(table.id()).equals(table.replica());
            if (!ours) {
                tables.remove(table);
                release(table);
                board.warn(table.replica() + " is no longer written to, as configured. It stays as it is.");
            } else if (shape == null) {
                changes.add(new SchemaChange.Drop(table.id()));
            } else if (!shape.equals(table.shape())) {
                changes.add(SchemaDiff.byName(table.shape(), shape));
            }
        }
        String gap = inventory.gap();
        if (gap != null) {
            board.warn(gap + " Every table is copied again.");
            tables.all().forEach(table -> table.recopy("a gap in the log"));
        }
        if (opening.start() instanceof StreamStart.Fresh) {
            tables.all().forEach(table -> table.recopy("another source"));
        }
        List<TableSchema> fresh = inventory.tables().stream()
                .filter(shape -> tables.find(shape.id()).isEmpty())
                .toList();
        changes.addAll(admit(fresh, gap == null ? opening.trust() : StartPoint.Trust.NONE));
        follower.follow(changes, Instant.now(), inventory.position(), inventory.sourceState());
    }

    private void release(CapturedTable table) {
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
        for (CapturedTable table : tables.all()) {
            TableSchema shape = table.shape();
            if (jump != null
                    && (jump.backfillsAll()
                            || shape.keyless()
                            || !shape.foreignKeys().isEmpty())) {
                table.recopy("a restart from another position");
            }
            if (table.readAheadOf(0)) {
                tables.descendants(table)
                        .forEach(
                                child -> child.oweRecurring("a restart during a cascade", new BackfillRequest.Whole()));
            }
        }
    }

    private List<SchemaChange> admit(List<TableSchema> shapes, StartPoint.Trust trust) {
        Function<TableSchema, TableId> name = shape -> settings.naming().replicaOf(shape.id());
        Map<TableId, ReplicaTable> existing = trust == StartPoint.Trust.NONE
                ? Map.of()
                : replica.describe(shapes.stream().map(name).toList());
        List<SchemaChange> creations = new ArrayList<>();
        for (TableSchema shape : shapes) {
            ReplicaTable actual = existing.get(name.apply(shape));
            if (actual == null) {
                creations.add(new SchemaChange.Create(shape, trust == StartPoint.Trust.ALL));
            } else {
                CapturedTable table = new CapturedTable(shape, actual.name());
                tables.add(table);
                reconciler.trust(table, actual);
            }
        }
        return creations;
    }
}
