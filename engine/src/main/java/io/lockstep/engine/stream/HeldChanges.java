package io.lockstep.engine.stream;

import io.lockstep.engine.clock.VersionSequencer;
import io.lockstep.engine.table.CapturedTable;
import io.lockstep.engine.table.CapturedTables;
import io.lockstep.engine.table.Isolation;
import io.lockstep.model.Change;
import io.lockstep.model.RowChange;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Holds back the changes whose effect depends on rows that the log leaves out: a cascade, or an update that lacks the
 * row's old values. Later changes to the same tables wait behind them, so the replica stands exactly before the first.
 * Its rows are then looked up for many changes at once, and the changes are written in their order.
 */
public final class HeldChanges {
    private static final int MOST_CHANGES = 50_000;

    private final CapturedTables tables;
    private final ReplicaLookUp replica;
    private final OldValues oldValues;
    private final Cascades cascades;
    private final KeyedWriter keyed;
    private final VersionSequencer versions;
    private final Isolation isolation;
    private final List<Held> queue = new ArrayList<>();
    private final Set<CapturedTable> waiting = new HashSet<>();
    private final Set<CapturedTable> cascading = new HashSet<>();
    private long bytes;
    /** How many changes are looked up together. It shrinks while their rows do not fit in memory. */
    private int batch = MOST_CHANGES;

    HeldChanges(
            CapturedTables tables,
            ReplicaLookUp replica,
            OldValues oldValues,
            Cascades cascades,
            KeyedWriter keyed,
            VersionSequencer versions,
            Isolation isolation) {
        this.tables = tables;
        this.replica = replica;
        this.oldValues = oldValues;
        this.cascades = cascades;
        this.keyed = keyed;
        this.versions = versions;
        this.isolation = isolation;
    }

    /** Returns whether it will write them. Of a keyless table's changes, it follows only the cascades. */
    public boolean take(CapturedTable table, Change.Rows rows) {
        boolean reaches = rows.cascades() && reaches(table, rows.changes(), rows.fullBefore());
        boolean holds = table.mode().copiesInParts()
                && (reaches || waiting.contains(table) || oldValues.areNeeded(table, rows));
        if (holds || reaches) {
            long number = versions.change();
            for (RowChange change : rows.changes()) {
                add(new Held(table, ++number, change, rows.fullBefore(), reaches, holds));
            }
        }
        return holds;
    }

    /** Takes the request's updates. The stream counts each of their keys as a change. */
    public void take(CapturedTable table, Change.RequestRefetch request) {
        int[] key = table.schema().indexes(table.schema().key());
        long number = versions.change();
        for (RowChange.Update update : request.updates()) {
            number += update.before().agrees(update.after(), key) ? 1 : 2;
            add(new Held(table, number, update, false, false, true));
        }
    }

    /** Follows their cascades. The rows themselves are refetched. */
    public void take(CapturedTable table, Change.KeyUpdates keys) {
        if (reaches(table, keys.updates(), false)) {
            long number = versions.change();
            for (RowChange update : keys.updates()) {
                add(new Held(table, ++number, update, false, true, false));
            }
        }
    }

    public boolean full() {
        return bytes > replica.mostBytes() || queue.size() >= MOST_CHANGES;
    }

    public void flush() {
        long resume = versions.change();
        for (int done = 0; done < queue.size(); ) {
            List<Held> some = queue.subList(done, Math.min(queue.size(), done + batch));
            try {
                write(some);
                done += some.size();
                batch = Math.min(MOST_CHANGES, batch + 1 + batch / 4);
            } catch (ReplicaLookUp.TooManyRows tooMany) {
                batch = Math.max(1, some.size() / 2);
            }
        }
        versions.countFrom(resume);
        queue.clear();
        waiting.clear();
        cascading.clear();
        bytes = 0;
    }

    /** Whether the changes may have cascaded. If so, later changes to the tables below wait. */
    private boolean reaches(CapturedTable table, List<RowChange> changes, boolean fullBefore) {
        boolean reaches = Cascades.follow(tables.children(table), table.schema(), changes, fullBefore);
        if (reaches && cascading.add(table)) {
            waiting.addAll(tables.descendants(table));
        }
        return reaches;
    }

    private void add(Held held) {
        queue.add(held);
        bytes += held.weight();
        if (held.written()) {
            waiting.add(held.table());
        }
    }

    private void write(List<Held> some) {
        replica.begin();
        List<Held> completed = oldValues.complete(some);
        Map<Long, List<Held>> effects = cascades.derive(completed);
        for (Held held : completed) {
            versions.countFrom(held.number());
            // All rows of one change share its two versions, by which a replay knows them.
            long tombstone = versions.ofChange(true);
            long live = versions.ofChange(false);
            Consumer<Held> write = one -> isolation.attempt(
                    one.table(),
                    () -> keyed.write(
                            one.table(), one.change(), one.fullBefore(), deleted -> deleted ? tombstone : live));
            if (held.written()) {
                write.accept(held);
            }
            effects.getOrDefault(held.number(), List.of()).forEach(write);
        }
    }
}
