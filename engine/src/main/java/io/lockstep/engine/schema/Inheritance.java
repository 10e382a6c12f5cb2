package io.lockstep.engine.schema;

import static java.util.stream.Collectors.toMap;

import io.lockstep.engine.status.StatusTracker;
import io.lockstep.engine.table.CapturedTable;
import io.lockstep.engine.table.CapturedTables;
import io.lockstep.engine.table.Replica;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.store.DroppedTable;
import io.lockstep.writer.client.StatementRejected;
import io.lockstep.writer.client.Step;
import io.lockstep.writer.plan.Plan;
import io.lockstep.writer.plan.RetainedRowsCopier;
import io.lockstep.writer.table.ReplicaTable;
import java.util.List;
import java.util.Optional;

/** Hands what the user added to a replica table on to the next table of its name, as when a dump is restored. */
public record Inheritance(Replica replica, CapturedTables tables, StatusTracker status) {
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

    /** The steps that put a table's rows where they never expire. */
    List<Step> setAside(RetainedRowsCopier copier, TableId replicaName) {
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
