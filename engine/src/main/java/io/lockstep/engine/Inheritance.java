package io.lockstep.engine;

import static java.util.stream.Collectors.toMap;

import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.model.TableShape;
import io.lockstep.store.DroppedTable;
import io.lockstep.writer.Plan;
import io.lockstep.writer.Rejected;
import io.lockstep.writer.ReplicaTable;
import io.lockstep.writer.Step;
import io.lockstep.writer.Succession;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Hands what the user added to a replica table on to the next table of its name, as when a dump is restored. */
record Inheritance(Replica replica, Tables tables, Board board) {
    /** To be called as the source drops a table. */
    void remember(Table table, ReplicaTable actual) {
        TableShape shape = table.shape();
        if (replica.planner()
                .bequest(shape, Alters.byName(shape, shape), actual)
                .isPresent()) {
            tables.remember(new DroppedTable(shape, actual.named(table.replica())));
        }
    }

    /**
     * Where rows are kept, the steps that give them to the table that takes their table's place, as in an online
     * migration.
     */
    List<Step> keptRows(ReplicaTable old, TableShape heirShape, ReplicaTable heir) {
        Map<String, String> same = heirShape.names().stream().collect(toMap(name -> name, name -> name));
        Succession succession = new Succession(
                replica.clickHouse(), replica.dialect(), old, heirShape, new Plan.Rebuild(heir, "", same));
        return succession.addMissingTo(heir).map(List::of).orElseGet(() -> setAside(succession, old.name()));
    }

    /** The steps that put a table's rows where they never expire. */
    List<Step> setAside(Succession succession, TableId replicaName) {
        TableId kept = replica.attic().forKeeps(replicaName);
        board.warn("Rows that only " + replicaName
                + " has may not fit the table that replaces it. All its rows are also in " + kept
                + ", until you drop that.");
        return succession.copyTo(kept);
    }

    /** The design that a table inherits, if any. */
    Optional<ReplicaTable> design(Table heir) {
        try {
            return tables.predecessorOf(heir).flatMap(old -> replica.planner()
                    .bequest(old.shape(), Alters.byName(old.shape(), heir.shape()), old.definition()));
        } catch (Problem.Halt unfit) {
            return giveUp(heir, unfit);
        }
    }

    /** Creates a table's replica. The old table is no longer there to be changed, so nothing halts. */
    void create(Table table) {
        try {
            replica.create(design(table).orElseGet(() -> plain(table)));
        } catch (Rejected refused) {
            if (tables.predecessorOf(table).isEmpty()) {
                throw refused;
            }
            replica.create(plain(table));
            giveUp(table, refused);
        }
    }

    private ReplicaTable plain(Table table) {
        return replica.planner().design(table.replica(), table.shape());
    }

    private Optional<ReplicaTable> giveUp(Table heir, RuntimeException cause) {
        board.warn("What you added to " + heir.replica()
                + " does not fit the source's new table, and stays with the old one in the trash. "
                + cause.getMessage());
        return Optional.empty();
    }
}
