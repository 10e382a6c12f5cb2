package io.lockstep.engine.status;

import io.lockstep.model.Position;
import io.lockstep.model.TableFault;
import io.lockstep.model.TableId;
import io.lockstep.store.TableState;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A pipeline at one moment.
 *
 * @param lag how long ago the source stood where the replica stands now; null until that is known
 * @param position the saved one
 * @param error why it is retrying or halted, else the last such reason
 * @param events recent schema changes, warnings and errors, oldest first
 * @param views null unless there are consistent views
 * @param warnings the stale tables that could not be moved, and why columns were widened since the process started
 */
public record Status(
        State state,
        @Nullable Duration lag,
        @Nullable Position position,
        @Nullable Long retainedLogBytes,
        @Nullable String error,
        Counts counts,
        List<TableStatus> tables,
        List<Event> events,
        @Nullable Views views,
        List<String> warnings) {
    /** A table that waits for a backfill is behind since the cause of that, which may be long before {@link #lag}. */
    public @Nullable Duration lagOf(TableStatus table, Instant now) {
        Instant complete = table.completeAt();
        if (table.backfills().isEmpty()) {
            return lag;
        }
        return complete == null
                ? null
                : Collections.max(List.of(Duration.between(complete, now), lag == null ? Duration.ZERO : lag));
    }

    public enum State {
        STARTING,
        COPYING,
        STREAMING,
        PAUSED,
        STANDBY,
        RETRYING,
        HALTED
    }

    /** Since the process started. Rows count once ClickHouse has acknowledged them, or a backfill has found them equal. */
    public record Counts(
            long streamedRows,
            long copiedRows,
            long unchangedRows,
            long schemaChanges,
            long clampedValues,
            long errors) {}

    /**
     * One replicated table.
     *
     * @param rows written since the process started
     * @param backfills the pending ones; a table that is set aside has one
     * @param setAside why it is set aside, if it is
     * @param completeAt it has all that the source had committed by then; null until that is known
     */
    public record TableStatus(
            TableId source,
            TableId replica,
            List<String> columns,
            long rows,
            List<BackfillStatus> backfills,
            @Nullable Verified verified,
            @Nullable TableFault setAside,
            @Nullable Instant completeAt) {}

    /** A pending backfill, and how far it has come. */
    public record BackfillStatus(String reason, boolean running, long rowsDone, long rowsEstimated) {}

    /**
     * The consistent views.
     *
     * @param lag how long ago the source stood where they stand now; null before the first cut
     * @param waitingFor why they stand still, or why a table has no view yet
     */
    public record Views(@Nullable Duration lag, @Nullable String waitingFor) {}

    /** A table's last verification. */
    public record Verified(Instant at, long rows, long differences, long undecided) {
        public static Verified of(TableState.LastVerification last) {
            return new Verified(
                    Instant.ofEpochMilli(last.epochMillis()), last.rows(), last.differences(), last.undecided());
        }
    }

    public record Event(Instant at, Kind kind, String text) {
        public enum Kind {
            SCHEMA_CHANGE,
            WARNING,
            ERROR
        }
    }
}
