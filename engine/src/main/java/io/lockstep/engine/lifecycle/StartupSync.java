package io.lockstep.engine.lifecycle;

import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import io.lockstep.config.Settings;
import io.lockstep.engine.checkpoint.Journal;
import io.lockstep.engine.schema.HiddenValueEraser;
import io.lockstep.engine.schema.Reconciler;
import io.lockstep.engine.schema.SchemaDiff;
import io.lockstep.engine.schema.SchemaFollower;
import io.lockstep.engine.status.StatusTracker;
import io.lockstep.engine.table.CapturedTable;
import io.lockstep.engine.table.CapturedTables;
import io.lockstep.engine.table.Replica;
import io.lockstep.model.Change;
import io.lockstep.model.Problem;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.model.source.StreamStart;
import io.lockstep.store.Checkpoint;
import io.lockstep.writer.client.Step;
import io.lockstep.writer.table.ReplicaTable;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;

/** The start of a run: finishes the last run's journal, and brings the saved tables in line with the source's list. */
public record StartupSync(
        Settings settings,
        StartPoint startPoint,
        Replica replica,
        CapturedTables tables,
        Reconciler reconciler,
        SchemaFollower follower,
        HiddenValueEraser hidden,
        Journal journal,
        StatusTracker status) {

    public void sync(Change.TableList list) {
        replica.mend(status::warn);
        finishJournal();
        backfillWhatReplayMisses();
        Map<TableId, TableSchema> schemas = list.tables().stream().collect(toMap(TableSchema::id, schema -> schema));
        new TableMoves(settings, replica, tables, journal, status).run(schemas);
        List<SchemaChange> changes = new ArrayList<>();
        for (CapturedTable table : List.copyOf(tables.all())) {
            TableSchema schema = schemas.get(table.id());
            boolean ours = settings.filter().includes(table.id())
                    && settings.naming().replicaOf(table.id()).equals(table.replica());
            if (!ours) {
                tables.remove(table);
                release(table);
                status.warn(table.replica() + " is no longer written to, as configured. It stays as it is.");
            } else if (schema == null) {
                changes.add(new SchemaChange.Drop(table.id()));
            } else if (!schema.equals(table.schema())) {
                changes.add(SchemaDiff.byName(table.schema(), schema));
            }
        }
        refuseIfAdopted();
        String gap = list.gap();
        if (gap != null) {
            status.warn(gap + " Every table is copied again.");
            tables.all().forEach(table -> table.recopyAfterFork("a gap in the log"));
        }
        if (startPoint.start() instanceof StreamStart.Fresh) {
            tables.all().forEach(table -> table.recopyAfterFork("another source"));
        }
        List<TableSchema> fresh = list.tables().stream()
                .filter(schema -> tables.find(schema.id()).isEmpty())
                .toList();
        changes.addAll(admit(fresh, gap == null ? startPoint.trust() : StartPoint.Trust.NONE));
        hidden.noteAndFollow(
                changes, () -> follower.follow(changes, Instant.now(), list.position(), list.sourceState()));
        tables.all().stream()
                .filter(table -> table.bound() && !table.suspended())
                .toList()
                .forEach(reconciler::applyConfiguredKeys);
        replica.keptTables()
                .spread(tables.all().stream().map(CapturedTable::replica).collect(toSet()), status::warn);
    }

    /** An operator who has given this pipeline's tables to another has retired all of it. */
    private void refuseIfAdopted() {
        if (replica.ownership().othersOwnTables(replica.clickHouse())) {
            List<TableId> written = tables.all().stream()
                    .filter(table -> table.fingerprint() != null)
                    .map(CapturedTable::replica)
                    .toList();
            for (Supplier<ReplicaTable> table : replica.catalog().find(written).values()) {
                try {
                    replica.ownership().refuseIfForeign(table.get());
                } catch (Problem.Halt ofAnotherKind) {
                    // That concerns its table alone, which is set aside.
                }
            }
        }
    }

    private void release(CapturedTable table) {
        replica.describeOwn(table.replica())
                .ifPresent(actual -> replica.ownership().release(actual).run(replica.clickHouse()));
    }

    private void finishJournal() {
        List<Step> steps = journal.unfinished();
        if (steps.isEmpty()) {
            return;
        }
        if (startPoint.skipsDdl()) {
            status.warn("Passing over " + steps.get(0).sql() + " and what follows it. Every table is copied again.");
            tables.all().forEach(table -> table.recopy("a schema change was skipped"));
        }
        journal.run(startPoint.skipsDdl() ? List.of() : steps);
    }

    /** Cascades and keyless rows are followed by what the replica holds, which must then stand where the stream does. */
    private void backfillWhatReplayMisses() {
        Checkpoint.Jump jump = startPoint.jump();
        for (CapturedTable table : tables.all()) {
            boolean followedByReplica = !table.mode().copiesInParts()
                    || !table.schema().foreignKeys().isEmpty();
            if (jump != null && (jump.backfillsAll() || followedByReplica)) {
                table.recopy("a restart from another position");
            }
        }
    }

    private List<SchemaChange> admit(List<TableSchema> schemas, StartPoint.Trust trust) {
        Function<TableSchema, TableId> name = schema -> settings.naming().replicaOf(schema.id());
        Map<TableId, Supplier<ReplicaTable>> existing = trust == StartPoint.Trust.NONE
                ? Map.of()
                : replica.find(schemas.stream().map(name).toList());
        List<SchemaChange> creations = new ArrayList<>();
        Map<CapturedTable, Supplier<ReplicaTable>> trusted = new LinkedHashMap<>();
        for (TableSchema schema : schemas) {
            Supplier<ReplicaTable> actual = existing.get(name.apply(schema));
            // A predecessor has had the same masks. Any other table may hold what is to be hidden.
            boolean unshaped = trust == StartPoint.Trust.EXISTING
                    ? schema.shaping().filtered()
                    : schema.shaping().hidesAny();
            if (actual == null || unshaped) {
                creations.add(new SchemaChange.Create(schema, trust == StartPoint.Trust.ALL));
            } else {
                trusted.put(tables.create(schema, name.apply(schema)), actual);
            }
        }
        trusted.forEach(reconciler::trust);
        return creations;
    }
}
