package io.lockstep.engine.stream;

import io.lockstep.config.Policies;
import io.lockstep.engine.table.CapturedTable;
import io.lockstep.engine.table.CapturedTables;
import io.lockstep.engine.table.CascadeEdge;
import io.lockstep.model.ForeignKey;
import io.lockstep.model.RowChange;
import io.lockstep.model.TableSchema;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Derives what the cascades of held changes did, from the children that the replica has. It plays the changes on the
 * rows that it knows, looks up those that it turned out to need, and plays them again until none is missing.
 */
record Cascades(
        CapturedTables tables, ReplicaLookUp replica, Spellings spellings, LiveCascades live, Policies policies) {
    /** Whether any of the changes reaches a child through one of these foreign keys. */
    static boolean follow(List<CascadeEdge> children, TableSchema parent, List<RowChange> changes, boolean fullBefore) {
        for (CascadeEdge edge : children) {
            int[] watched = edge.watched(parent, fullBefore);
            for (RowChange change : changes) {
                if (change instanceof RowChange.Update update
                        ? edge.key().onUpdate() != ForeignKey.Action.NONE
                                && (watched.length == 0 || !update.before().agrees(update.after(), watched))
                        : change instanceof RowChange.Delete && edge.key().onDelete() != ForeignKey.Action.NONE) {
                    return true;
                }
            }
        }
        return false;
    }

    /** The children's changes, by the number of their cause. Requests backfills for those that it cannot derive. */
    Map<Long, List<Held>> derive(List<Held> changes) {
        if (changes.stream().noneMatch(Held::cascades)) {
            return Map.of();
        }
        // Rows that the source has deleted, or values that were replaced, may look like children.
        boolean derives = !policies.keepsRows() && policies.onUnfitValue() != Policies.OnUnfitValue.NEAREST;
        Set<CapturedTable> tooLarge = new HashSet<>();
        ChildRows children = new ChildRows(replica, spellings, tooLarge);
        while (true) {
            CascadePlay play = new CascadePlay(tables, children, derives);
            Map<Long, List<Held>> effects = new HashMap<>();
            changes.forEach(held -> effects.put(held.number(), play.apply(held)));
            try {
                if (!children.lookUpMissing()) {
                    play.requestBackfills(live);
                    return effects;
                }
            } catch (ReplicaLookUp.TooManyRows tooMany) {
                if (changes.size() > 1) {
                    throw tooMany;
                }
                tooLarge.add(tooMany.table);
                replica.begin();
                children = new ChildRows(replica, spellings, tooLarge);
            }
        }
    }
}
