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
import java.util.Map;
import java.util.Optional;

/** Hands what the user added to a replica table on to the next table of its name, as when a dump is restored. */
public record Inheritance(Replica replica, CapturedTables tables, StatusTracker board) {
    /** To be called as the source drops a table. */
    void remember(CapturedTable table, ReplicaTable actual) {
        TableSchema shape = table.shape();
        if (replica.planner()
                .inheritedDesign(shape, SchemaDiff.byName(shape, shape), actual)
                .isPresent()) {
            tables.remember(new DroppedTable(shape, actual.named(table.replica())));
        }
    }

    /**
     * Where rows are kept, the steps that give them to the table that takes their table's place, as in an online
     * migration.
     */
    List<Step> keptRows(ReplicaTable old, TableSchema heirShape, ReplicaTable heir) {
        Map<String, String> same = heirShape.names().stream().collect(toMap(name -> name, name -> name));
        RetainedRowsCopier succession = new RetainedRowsCopier(
                replica.clickHouse(), replica.dialect(), old, heirShape, new Plan.Rebuild(heir, "", same));
        return succession.addMissingTo(heir).map(List::of).orElseGet(() -> setAside(succession, old.name()));
    }

    /** The steps that put a table's rows where they never expire. */
    List<Step> setAside(RetainedRowsCopier succession, TableId replicaName) {
        TableId kept = replica.attic().permanentTrashName(replicaName);
        board.warn("Rows that only " + replicaName
                + " has may not fit the table that replaces it. All its rows are also in " + kept
                + ", until you drop that.");
        return succession.copyTo(kept);
    }

    /** The design that a table inherits, if any. */
    Optional<ReplicaTable> design(CapturedTable heir) {
        try {
            return tables.predecessorOf(heir).flatMap(old -> replica.planner()
                    .inheritedDesign(old.schema(), SchemaDiff.byName(old.schema(), heir.shape()), old.definition()));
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

    private ReplicaTable plain(CapturedTable table) {
        return replica.planner().design(table.replica(), table.shape());
    }

    private Optional<ReplicaTable> giveUp(CapturedTable heir, RuntimeException cause) {
        board.warn("What you added to " + heir.replica()
                + " does not fit the source's new table, and stays with the old one in the trash. "
                + cause.getMessage());
        return Optional.empty();
    }
}
