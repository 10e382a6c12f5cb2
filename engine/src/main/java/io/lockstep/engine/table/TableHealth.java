package io.lockstep.engine.table;

import io.lockstep.engine.status.Status;
import io.lockstep.model.Column;
import io.lockstep.model.TableFault;
import io.lockstep.model.TableSchema;
import io.lockstep.store.TableState;
import io.lockstep.writer.plan.UnseenRows;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Why a table is set aside, when it is tried again, how stale it is, and what its last verification found. {@link
 * Isolation} sets tables aside.
 */
public final class TableHealth {
    private static final long FIRST_WAIT = Duration.ofSeconds(1).toNanos();
    private static final long LONGEST_CHEAP_WAIT = Duration.ofSeconds(20).toNanos();
    private static final long LONGEST_WAIT = Duration.ofMinutes(10).toNanos();

    /** So much of an attempt goes to waiting for watermarks, which costs nothing. */
    private static final long FREE = Duration.ofSeconds(10).toNanos();

    /** Long attempts that fail take about a fifth of the time. */
    private static final int REST_FACTOR = 4;

    private volatile @Nullable TableFault fault;
    private boolean suspended;
    private boolean idsMayRecur;
    private @Nullable TableSchema former;
    private @Nullable UnseenRows unseen;
    private TableState.@Nullable LastVerification verification;
    /** The table has all that the source had committed by then. */
    private @Nullable Instant completeAt;
    /** The same, once its first backfill request is done. */
    private @Nullable Instant completeAfterBackfill;

    private long wait;
    private long retryAt = System.nanoTime();

    TableHealth(TableState.@Nullable Health saved, TableState.@Nullable LastVerification verification) {
        this.verification = verification;
        if (saved != null) {
            Long since = saved.staleSince();
            fault = saved.fault();
            suspended = saved.suspended();
            idsMayRecur = saved.idsMayRecur();
            former = saved.former();
            unseen = saved.unseen();
            completeAt = since == null ? null : Instant.ofEpochMilli(since);
        }
    }

    TableState.@Nullable Health state(boolean stale) {
        Long since = stale && completeAt != null ? completeAt.toEpochMilli() : null;
        return fault == null && !idsMayRecur && former == null && since == null
                ? null
                : new TableState.Health(fault, suspended, since, former, unseen, idsMayRecur);
    }

    /** Null unless it is set aside. */
    public @Nullable TableFault fault() {
        return fault;
    }

    TableState.@Nullable LastVerification verification() {
        return verification;
    }

    Status.@Nullable Verified verified() {
        return verification == null ? null : Status.Verified.of(verification);
    }

    public void verified(TableState.LastVerification result) {
        verification = result;
    }

    /**
     * So many rows were copied again. If that may have mended all that the last verification found, the table counts as
     * not verified: only another verification can call it equal.
     */
    public void recopied(long rows) {
        if (verification != null && verification.differences() > 0 && verification.differences() <= rows) {
            verification = null;
        }
    }

    boolean suspended() {
        return suspended;
    }

    /**
     * Whether the source may give the ids of a keyless table's rows to other rows, as after a restore. A tombstone would
     * hide those, so its next backfill must fill a shadow table.
     */
    public boolean idsMayRecur() {
        return idsMayRecur;
    }

    public void idsMayRecur(boolean may) {
        idsMayRecur = may;
    }

    public boolean retryDue() {
        return System.nanoTime() - retryAt >= 0;
    }

    public void retryNow() {
        retryAt = System.nanoTime();
    }

    void fail(TableFault newFault, boolean suspend) {
        if (!suspended && retryDue()) {
            long now = System.nanoTime();
            long took = now - retryAt;
            boolean again = fault != null || took < LONGEST_CHEAP_WAIT;
            wait = again ? Math.min(LONGEST_CHEAP_WAIT, Math.max(FIRST_WAIT, 2 * wait)) : FIRST_WAIT;
            retryAt =
                    now + (fault == null ? wait : Math.max(wait, Math.min(LONGEST_WAIT, REST_FACTOR * (took - FREE))));
        }
        fault = newFault;
        suspended |= suspend;
    }

    @Nullable
    UnseenRows unseen() {
        return unseen;
    }

    public void addUnseen(UnseenRows rows) {
        unseen = unseen == null ? rows : unseen.and(rows);
    }

    void resume() {
        suspended = false;
        retryNow();
    }

    /** Returns whether that has ended its time aside. */
    boolean backfilled() {
        if (suspended) {
            return false;
        }
        completeAt = completeAfterBackfill == null ? completeAt : completeAfterBackfill;
        boolean wasAside = fault != null;
        fault = null;
        unseen = null;
        return wasAside;
    }

    @Nullable
    Instant completeAt() {
        return completeAt;
    }

    /** ClickHouse has the stream's rows up to this moment, and the table has so many backfill requests. */
    void caughtUpTo(Instant moment, int requests) {
        if (completeAt == null || (requests == 0 && moment.isAfter(completeAt))) {
            completeAt = moment;
        }
        if (requests <= 1) {
            completeAfterBackfill = moment;
        }
    }

    /** A run's first change of the table shows how old a backlog is, before anything is acknowledged. */
    public void changedAt(Instant committed) {
        if (completeAt == null) {
            completeAt = committed;
        }
    }

    /**
     * Null if the replica has followed every ALTER. Else the schema that it had last, with every column that the source
     * has had since, which a refused ALTER may have left there.
     */
    public @Nullable TableSchema former() {
        return former;
    }

    void altered(TableSchema before) {
        TableSchema oldest = former == null ? before : former;
        List<Column> columns = new ArrayList<>(oldest.columns());
        before.columns().stream()
                .filter(column -> oldest.column(column.name()).isEmpty())
                .forEach(columns::add);
        former = new TableSchema(before.id(), columns, oldest.key(), List.of(), oldest.shaping());
    }

    void followed() {
        former = null;
    }
}
