package io.lockstep.engine.schema;

import static java.util.stream.Collectors.toMap;

import io.lockstep.engine.status.StatusTracker;
import io.lockstep.engine.table.CapturedTable;
import io.lockstep.engine.table.CapturedTables;
import io.lockstep.engine.table.Replica;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.model.source.RowShaper;
import io.lockstep.model.source.TableReader;
import io.lockstep.store.DroppedTable;
import io.lockstep.writer.client.StatementRejected;
import io.lockstep.writer.client.Step;
import io.lockstep.writer.plan.Plan;
import io.lockstep.writer.plan.RetainedRowsCopier;
import io.lockstep.writer.table.Bookkeeping;
import io.lockstep.writer.table.ReplicaTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;

/** Hands what the user added to a replica table on to the next table of its name, as when a dump is restored. */
public record Inheritance(Replica replica, CapturedTables tables, TableReader source, StatusTracker status) {
    /** Remembers a dropped table's definition, if the user has added to it. */
    void remember(CapturedTable table, ReplicaTable actual) {
        TableSchema schema = table.schema();
        if (replica.planner()
                .inheritedDesign(schema, SchemaDiff.byName(schema, schema), actual)
                .isPresent()) {
            tables.remember(new DroppedTable(schema, actual.named(table.replica())));
        }
    }

    /** The steps that add the rows that only {@code old} has to its successor, or else set them aside. */
    List<Step> keptRows(ReplicaTable old, TableSchema heirSchema, ReplicaTable heir) {
        RetainedRowsCopier copier = new RetainedRowsCopier(
                replica.clickHouse(), replica.dialect(), old, heirSchema, rebuild(heir, heirSchema, ""));
        return copier.addMissingTo(heir).map(List::of).orElseGet(() -> setAside(copier, old.name()));
    }

    /**
     * Has a shadow table made, and gives the steps that take to it what no backfill could bring: kept rows, or commit times.
     *
     * @param create makes the shadow table of a design
     */
    List<Step> carryOver(
            CapturedTable table,
            ReplicaTable old,
            Plan.Rebuild plan,
            boolean keepsRows,
            UnaryOperator<ReplicaTable> create) {
        TableSchema schema = table.schema();
        RetainedRowsCopier copier = new RetainedRowsCopier(replica.clickHouse(), replica.dialect(), old, schema, plan);
        if (!keepsRows) {
            ReplicaTable shadow = create.apply(plan.design());
            boolean timed = Bookkeeping.commitTime(schema, replica.dialect().layout())
                    .flatMap(column -> old.column(column.name()))
                    .isPresent();
            // The backfill then rewrites only the rows that differ.
            return timed && !schema.keyless() ? copier.into(shadow, null).steps() : List.of();
        }
        RowShaper shaper = copier.hidesAny() ? source.shaper(schema).orElseThrow() : null;
        RetainedRowsCopier.CarryOver rows = copier.into(create.apply(copier.design()), shaper);
        List<Step> steps = new ArrayList<>(rows.steps());
        if (!rows.complete()) {
            steps.addAll(setAside(copier, table.replica()));
        }
        return steps;
    }

    /** The steps that put a table's rows where they never expire. */
    private List<Step> setAside(RetainedRowsCopier copier, TableId replicaName) {
        TableId kept = replica.trash().permanentTrashName(replicaName);
        status.warn("Rows that only " + replicaName
                + " has may not fit the table that replaces it. All its rows are also in " + kept
                + ", until you drop that.");
        return copier.copyTo(kept);
    }

    /** The design that a table inherits, if any. */
    Optional<ReplicaTable> design(CapturedTable heir) {
        try {
            return tables.predecessorOf(heir).flatMap(old -> replica.planner()
                    .inheritedDesign(old.schema(), SchemaDiff.byName(old.schema(), heir.schema()), old.definition()));
        } catch (Problem.Halt unfit) {
            return giveUp(heir, unfit);
        }
    }

    /** Creates a table's replica. The old table is no longer there to be changed, so nothing halts. */
    void create(CapturedTable table) {
        try {
            replica.create(design(table).orElseGet(() -> plain(table)));
        } catch (StatementRejected refused) {
            if (tables.predecessorOf(table).isEmpty()) {
                throw refused;
            }
            replica.create(plain(table));
            giveUp(table, refused);
        }
    }

    /** A rebuild to this design, in which every column keeps its name. */
    static Plan.Rebuild rebuild(ReplicaTable design, TableSchema schema, String reason) {
        return new Plan.Rebuild(design, reason, schema.names().stream().collect(toMap(name -> name, name -> name)));
    }

    private ReplicaTable plain(CapturedTable table) {
        return replica.planner().design(table.replica(), table.schema());
    }

    private Optional<ReplicaTable> giveUp(CapturedTable heir, RuntimeException cause) {
        status.warn("What you added to " + heir.replica()
                + " does not fit the source's new table, and stays with the old one in the trash. "
                + cause.getMessage());
        return Optional.empty();
    }
}
