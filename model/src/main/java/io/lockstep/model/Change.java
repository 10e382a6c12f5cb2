package io.lockstep.model;

import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** What a change stream delivers, in the order of the source's log. Only replicated tables appear. */
public sealed interface Change {
    /**
     * The first change of every stream: all replicated tables, as they are at {@code position}. Tables and columns that
     * the engine does not know yet are backfilled.
     *
     * @param gap why changes before {@code position} were missed, if any were
     * @param fork set if the source has lost the end of what was delivered, but nothing is missed
     */
    record TableList(
            List<TableSchema> tables,
            Position position,
            SourceState sourceState,
            @Nullable String gap,
            @Nullable Fork fork)
            implements Change {}

    /**
     * The position to resume from is not in the source's history, as after a restore or the promotion of a replica that
     * lagged. The stream begins no later than where the two histories part.
     *
     * @param kept whether the source surely has all that lies before an earlier position of this pipeline. Does not
     *     wait.
     */
    record Fork(String reason, Predicate<Position> kept) {}

    /**
     * Changes to rows of one table, in its schema as last delivered.
     *
     * @param ordinal {@code ordinal + i} numbers change {@code i} within its transaction, the same on every replay
     * @param fullBefore whether {@code before} rows hold every value; always so for a table with no key
     * @param cascades whether foreign keys may have carried them on to rows that the log leaves out
     */
    record Rows(
            TableId table,
            Transaction transaction,
            long ordinal,
            List<RowChange> changes,
            boolean fullBefore,
            boolean cascades)
            implements Change {}

    /**
     * Rows whose new values the log lacks, so they must be read from the source. Each key holds only the key's columns.
     *
     * @param cause null for a prepared transaction, which may have been rolled back
     * @param updates empty, or the changes behind all the keys, if they lack only values that are {@link Row#UNCHANGED}.
     *     The replica has those, so the read may be saved. Each has one key, or two if it changes the key.
     * @param followedInFull whether the log is likely to have later changes of these rows in full. Those would take a row
     *     that is read now back to an older value.
     */
    record RequestRefetch(
            TableId table,
            List<Row> keys,
            @Nullable Transaction cause,
            List<RowChange.Update> updates,
            boolean followedInFull)
            implements Change {}

    /**
     * Follows a {@link RequestRefetch} whose updates may have cascaded. Only their children are to be written.
     *
     * @param updates in their order, with no values but those of the table's key
     */
    record KeyUpdates(TableId table, List<RowChange> updates) implements Change {}

    /** Any row of the table may have changed without the log showing it, so the table must be copied again. */
    record RequestBackfill(TableId table, String reason) implements Change, SchemaChange {}

    /**
     * The table cannot be followed now, so it is set aside and a backfill is tried again and again. While the cause
     * lasts, a read of the table throws a {@link Problem.Refusal}.
     *
     * @param cause names the fix too
     * @param deliverable whether a stream that resumes from before this would deliver the table's changes, once the cause is gone
     */
    record TableFailure(TableId table, String cause, boolean deliverable) implements Change {}

    /** All tables that should be replicated, but whose schemas the source will not show. It replaces the last such list. */
    record HiddenTables(List<HiddenTable> tables) implements Change {}

    /**
     * One of those.
     *
     * @param cause names the fix too
     * @param since when it was first met
     */
    record HiddenTable(TableId table, String cause, Instant since) {}

    /** A boundary between transactions: a stream resumed here delivers exactly what follows. */
    record Commit(Position position, SourceState sourceState) implements Change {}

    /**
     * Schema changes, applied in order and saved with {@code position}. A stream resumed there delivers exactly what
     * follows, even where that is the rest of a transaction.
     *
     * @param statement the DDL, or a description where the log has none
     * @param logged whether every run meets it at this position. One that comes from the catalog may be new in a replay.
     */
    record Barrier(
            List<SchemaChange> changes,
            String statement,
            Instant committed,
            Position position,
            SourceState sourceState,
            boolean logged)
            implements Change {}

    /**
     * The answer to {@code ChangeStream.requestWatermark} for this token and every lower one.
     *
     * @param incomplete the tables with earlier changes that the log lacks, and whose backfill is yet to be requested
     */
    record Watermark(long token, Set<TableId> incomplete) implements Change {
        public Watermark(long token) {
            this(token, Set.of());
        }
    }
}
