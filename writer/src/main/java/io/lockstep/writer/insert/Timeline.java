package io.lockstep.writer.insert;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Works out one key's versions in a history table from its changes. Pure.
 *
 * <p>Time never runs backwards here: a change takes effect no earlier than the current version began, and a version
 * that lasted no second is not kept. So a replay, whose changes are all older than that, passes through the current
 * version alone, and leaves the history as it was.
 */
final class Timeline {
    /**
     * A row as it was from a second on.
     *
     * @param values in RowBinary
     * @param operation C for an insert, U for an update, D for a delete, r for a row that a copy found
     */
    record RowVersion(byte[] values, long from, String operation, long number, boolean deleted) {}

    /** A version that the change numbered {@code number} ended. */
    record Closed(RowVersion version, long to, long number) {}

    private final List<Closed> closed = new ArrayList<>();
    private @Nullable RowVersion current;
    private long closedUntil;
    private boolean changed;

    /** {@code closedUntil} is where the last closed version ends: past the current one's start only after a crash. */
    Timeline(@Nullable RowVersion current, long closedUntil) {
        this.current = current;
        this.closedUntil = closedUntil;
    }

    /** {@code change} has the operation that it would have on a key without a row. */
    void apply(RowVersion change) {
        RowVersion before = current;
        if (before != null && Long.compareUnsigned(change.number(), before.number()) < 0) {
            return;
        }
        changed = true;
        current = before == null ? change : follow(before, change);
    }

    private RowVersion follow(RowVersion before, RowVersion change) {
        boolean closedAlready = closedUntil > before.from();
        boolean same = before.deleted()
                ? change.deleted()
                : !change.deleted() && Arrays.equals(before.values(), change.values());
        if (same && !closedAlready) {
            return new RowVersion(
                    change.values(), before.from(), before.operation(), change.number(), change.deleted());
        }
        long at = closedAlready ? closedUntil : Math.max(change.from(), before.from());
        if (!closedAlready && !before.deleted() && at > before.from()) {
            closed.add(new Closed(before, at, change.number()));
            closedUntil = at;
        }
        String operation = before.deleted() || change.deleted() ? change.operation() : "U";
        return new RowVersion(change.values(), at, operation, change.number(), change.deleted());
    }

    /** The versions that the changes ended. They must be written before the current one is. */
    List<Closed> closed() {
        return closed;
    }

    /** Empty if no change counted. */
    Optional<RowVersion> current() {
        return changed ? Optional.ofNullable(current) : Optional.empty();
    }
}
