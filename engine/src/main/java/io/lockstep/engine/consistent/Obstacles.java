package io.lockstep.engine.consistent;

import io.lockstep.engine.table.CapturedTable;
import io.lockstep.model.Change;
import io.lockstep.model.TableFault;
import io.lockstep.model.TableId;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;

/** Why a replica table may lack changes that the stream has passed. Each answer completes "waiting for". */
public final class Obstacles {
    private final BooleanSupplier undoingLostCommits;
    private Set<TableId> incomplete = Set.of();

    public Obstacles(BooleanSupplier undoingLostCommits) {
        this.undoingLostCommits = undoingLostCommits;
    }

    public void delivered(Change.Watermark watermark) {
        incomplete = watermark.incomplete();
    }

    Optional<String> ofAll() {
        return undoingLostCommits.getAsBoolean()
                ? Optional.of("the search for rows from commits that the source has lost")
                : Optional.empty();
    }

    Optional<String> of(CapturedTable table) {
        TableFault fault = table.health().fault();
        if (fault != null) {
            return Optional.of(setAside(table.id(), fault.message()));
        } else if (table.needsBackfill()) {
            return Optional.of("the copy of " + table.id() + " ("
                    + table.backfillRequests().get(0).reason() + ")");
        }
        return incomplete.contains(table.id()) ? Optional.of(unlogged(table.id())) : Optional.empty();
    }

    /** The source may name a table that the stream has yet to deliver. */
    Set<TableId> incomplete() {
        return incomplete;
    }

    static String setAside(TableId table, String cause) {
        return table + ", which is set aside: " + cause;
    }

    static String unlogged(TableId table) {
        return "changes to " + table + " that are not in the log";
    }
}
