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
 * @param error why it is retrying or halted; null once that has passed
 * @param errorSince when that trouble began
 * @param haltedOnDdl whether it is halted by a schema change that an operator can skip
 * @param events the recent ones, oldest first
 * @param views null unless there are consistent views
 * @param warnings the stale tables that could not be moved, and why columns were widened since the process started
 */
public record Status(
        State state,
        @Nullable Duration lag,
        @Nullable Position position,
        @Nullable Long retainedLogBytes,
        @Nullable String error,
        @Nullable Instant errorSince,
        boolean haltedOnDdl,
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

    /**
     * Since the process started. Rows count once ClickHouse has acknowledged them, or a backfill has found them equal.
     *
     * @param readRows what backfills have read from the source, which may be long before either
     */
    public record Counts(
            long streamedRows,
            long copiedRows,
            long unchangedRows,
            long readRows,
            long schemaChanges,
            long clampedValues,
            long errors) {}

    /**
     * One replicated table.
     *
     * @param backfills the pending ones; a table that is set aside has one
     * @param setAside why it is set aside, if it is
     * @param completeAt it has all that the source had committed by then; null until that is known
     */
    public record TableStatus(
            TableId source,
            TableId replica,
            List<String> columns,
            Activity activity,
            List<BackfillStatus> backfills,
            @Nullable Verified verified,
            @Nullable TableFault setAside,
            @Nullable Instant completeAt) {}

    /**
     * What has happened to a table since the process started.
     *
     * @param errors how often it was set aside, or stayed so for a new cause
     * @param changedAt when ClickHouse last acknowledged a change from the stream
     * @param storedRows as ClickHouse last counted them, with the old versions and tombstones that it still has
     */
    public record Activity(
            long writtenRows,
            long errors,
            @Nullable Instant changedAt,
            @Nullable Long storedRows) {
        public static final Activity NONE = new Activity(0, 0, null, null);
    }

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
            COPY,
            FAILOVER,
            RECOVERY,
            WARNING,
            ERROR
        }
    }
}
