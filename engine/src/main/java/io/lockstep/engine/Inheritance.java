package io.lockstep.engine;

import io.lockstep.model.Problem;
import io.lockstep.model.TableShape;
import io.lockstep.store.DroppedTable;
import io.lockstep.writer.Rejected;
import io.lockstep.writer.ReplicaTable;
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
