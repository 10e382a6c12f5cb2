package io.lockstep.engine.status;

import io.lockstep.model.Position;
import io.lockstep.model.TableId;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A pipeline at one moment.
 *
 * @param lag how long ago the source stood where the replica stands now; null until that is known
 * @param position the saved one
 * @param error why it is retrying or halted, else the last such reason
 * @param events recent schema changes, warnings and errors, oldest first
 * @param widenings why columns were widened since the process started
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
        List<String> widenings) {
    public enum State {
        STARTING,
        COPYING,
        STREAMING,
        PAUSED,
        STANDBY,
        RETRYING,
        HALTED
    }

    /** Since the process started. Rows count once ClickHouse has acknowledged them. */
    public record Counts(long streamedRows, long copiedRows, long schemaChanges, long clampedValues, long errors) {}

    /** {@code rows} were written since the process started. {@code backfills} are the pending ones. */
    public record TableStatus(
            TableId source,
            TableId replica,
            List<String> columns,
            long rows,
            List<BackfillStatus> backfills,
            @Nullable Verified verified) {}

    /** A pending backfill, and how far it has come. */
    public record BackfillStatus(String reason, boolean running, long rowsDone, long rowsEstimated) {}

    /** A table's last verification. */
    public record Verified(Instant at, long rows, long differences, long undecided) {}

    public record Event(Instant at, Kind kind, String text) {
        public enum Kind {
            SCHEMA_CHANGE,
            WARNING,
            ERROR
        }
    }
}
