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

/** Sorts changes that lack values, or whose outcome is open, into those that can be delivered and those to be read. */
final class PartialRows {

    private final int[] key;
    private final List<RowChange> deliverable = new ArrayList<>();
    private final List<RowChange> withheld = new ArrayList<>();

    /** @param committed false for a prepared transaction, of which nothing can be delivered */
    PartialRows(int[] key, List<RowChange> changes, boolean committed) {

        this.key = key;
        for (RowChange change : changes) {
            RowChange usable = committed && key.length > 0 ? usable(change) : null;
            if (usable == null) {
                withheld.add(change);
            } else {
                deliverable.add(usable);
            }
        }
    }

    /** A new row must be whole; an old one needs only its key. */
    private @Nullable RowChange usable(RowChange change) {
        if (change instanceof RowChange.Update update) {
            return isKnown(update.after()) && isKnown(update.before().project(key))
                    ? new RowChange.Update(blanked(update.before()), update.after())
                    : null;
        }
        if (change instanceof RowChange.Delete delete) {
            return isKnown(delete.before().project(key)) ? new RowChange.Delete(blanked(delete.before())) : null;
        }
        return isKnown(((RowChange.Insert) change).after()) ? change : null;
    }

    List<RowChange> deliverable() {
        return deliverable;
    }

    /** The keys of the other changes, old and new, unless one of them is not known. */
    Optional<List<Row>> keysToRefetch() {
        Set<Row> keys = new LinkedHashSet<>();
        for (RowChange change : withheld) {
            if (change instanceof RowChange.Update update) {
                keys.add(update.before().project(key));
                keys.add(newKey(update));
            } else if (change instanceof RowChange.Delete delete) {
                keys.add(delete.before().project(key));
            } else {
                keys.add(((RowChange.Insert) change).after().project(key));
            }
        }
        boolean known = key.length > 0 && keys.stream().allMatch(PartialRows::isKnown);
        return known ? Optional.of(List.copyOf(keys)) : Optional.empty();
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

    private static Row blanked(Row row) {
        return new Row(IntStream.range(0, row.size())
                .mapToObj(i -> row.get(i) == BinlogValues.UNKNOWN ? null : row.get(i))
                .toArray());
    }
}
