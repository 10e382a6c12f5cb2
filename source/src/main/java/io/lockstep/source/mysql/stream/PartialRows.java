package io.lockstep.source.mysql.stream;

import io.lockstep.model.Row;
import io.lockstep.model.RowChange;
import io.lockstep.source.mysql.value.BinlogValues;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Splits incomplete or uncommitted row changes into those that can be delivered, and the keys of those to refetch. */
final class PartialRows {
    private final int[] key;
    private final List<RowChange> deliverable = new ArrayList<>();
    private final Set<Row> refetch = new LinkedHashSet<>();

    private final List<RowChange.Update> updates = new ArrayList<>();

    /** @param committed false for a prepared transaction, of which nothing can be delivered */
    PartialRows(int[] key, List<RowChange> changes, boolean committed) {
        this.key = key;
        for (RowChange change : changes) {
            RowChange usable = committed && key.length > 0 ? usable(change) : null;
            if (usable != null) {
                deliverable.add(usable);
            } else if (change instanceof RowChange.Update update) {
                refetch.add(update.before().project(key));
                refetch.add(newKey(update));
                updates.add(update);
            } else if (change instanceof RowChange.Delete delete) {
                refetch.add(delete.before().project(key));
            } else {
                refetch.add(((RowChange.Insert) change).after().project(key));
            }
        }
    }

    /** A new row must be whole; an old one needs only its key. */
    private @Nullable RowChange usable(RowChange change) {
        if (change instanceof RowChange.Update update) {
            return isKnown(update.after()) && isKnown(update.before().project(key))
                    ? new RowChange.Update(unknownAsNull(update.before()), update.after())
                    : null;
        }
        if (change instanceof RowChange.Delete delete) {
            return isKnown(delete.before().project(key)) ? new RowChange.Delete(unknownAsNull(delete.before())) : null;
        }
        return isKnown(((RowChange.Insert) change).after()) ? change : null;
    }

    List<RowChange> deliverable() {
        return deliverable;
    }

    /** The old and new keys of the other changes. Empty if the table has no key, or the binlog lacks one of them. */
    Optional<List<Row>> keysToRefetch() {
        boolean known = key.length > 0 && refetch.stream().allMatch(PartialRows::isKnown);
        return known ? Optional.of(List.copyOf(refetch)) : Optional.empty();
    }

    /** Whether an update that is refetched may have changed one of these columns. A negative index is of a hidden one. */
    boolean mayChange(int[] columns) {
        return updates.stream().anyMatch(update -> IntStream.of(columns)
                .anyMatch(i -> i < 0
                        || (update.after().get(i) != BinlogValues.UNKNOWN
                                && !Row.same(
                                        update.before().get(i), update.after().get(i)))));
    }

    /** The updates that are refetched, with no values but those of their keys. */
    List<RowChange> keyUpdates() {
        return updates.stream()
                .<RowChange>map(update -> new RowChange.Update(
                        update.before().project(key).widen(key, update.before().size()),
                        newKey(update).widen(key, update.after().size())))
                .toList();
    }

    /** An update's image leaves out only what it has not changed. */
    private Row newKey(RowChange.Update update) {
        return new Row(Arrays.stream(key)
                .mapToObj(
                        i -> (update.after().get(i) == BinlogValues.UNKNOWN ? update.before() : update.after()).get(i))
                .toArray());
    }

    private static boolean isKnown(Row row) {
        return IntStream.range(0, row.size()).noneMatch(i -> row.get(i) == BinlogValues.UNKNOWN);
    }

    private static Row unknownAsNull(Row row) {
        return new Row(IntStream.range(0, row.size())
                .mapToObj(i -> row.get(i) == BinlogValues.UNKNOWN ? null : row.get(i))
                .toArray());
    }
}
