package io.lockstep.engine.stream;

import io.lockstep.engine.checkpoint.Checkpointer;
import io.lockstep.engine.checkpoint.ReplayFilter;
import io.lockstep.engine.clock.Watermarks;
import io.lockstep.engine.status.StatusTracker;
import io.lockstep.engine.table.CapturedTable;
import io.lockstep.engine.table.CapturedTables;
import io.lockstep.engine.table.Replica;
import io.lockstep.model.Change;
import io.lockstep.model.Problem;
import io.lockstep.model.Row;
import io.lockstep.model.concurrent.Threads;
import io.lockstep.model.source.SourceIdentity;
import io.lockstep.store.BackfillRequest;
import io.lockstep.store.OffsetStore;
import io.lockstep.store.PastCheckpoint;
import io.lockstep.store.SuspectVersions;
import io.lockstep.writer.client.StatementRejected;
import io.lockstep.writer.rows.ReplicaRows;
import io.lockstep.writer.rows.VersionRange;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Undoes what the replica has from commits that the source has lost, as in a failover or a restore. The replay confirms
 * or writes again all that the source still has, so the other rows at a suspect version are read again.
 */
public final class LostCommits {
    private static final String REASON = "commits that the source has lost";
    private static final int MOST_KEYS = 100_000;

    private final OffsetStore store;
    private final Replica replica;
    private final CapturedTables tables;
    private final Checkpointer checkpointer;
    private final ReplayFilter replay;
    private final RefetchQueue refetches;
    private final Watermarks watermarks;
    private final Executor pool;
    private final StatusTracker status;
    /** No earlier run gave a higher version. */
    private final long savedCeiling;

    private final Deque<CapturedTable> unchecked = new ArrayDeque<>();
    private @Nullable SuspectVersions suspect;
    private @Nullable Search search;
    private long awaitedWatermark = Watermarks.FIRST;

    /** A background query for suspect rows. It counts only if nothing has happened to the table since it began. */
    private record Search(long generation, CompletableFuture<Optional<List<Row>>> keys) {}

    public LostCommits(
            OffsetStore store,
            Replica replica,
            CapturedTables tables,
            Checkpointer checkpointer,
            ReplayFilter replay,
            RefetchQueue refetches,
            Watermarks watermarks,
            Executor pool,
            StatusTracker status) {
        this.store = store;
        this.replica = replica;
        this.tables = tables;
        this.checkpointer = checkpointer;
        this.replay = replay;
        this.refetches = refetches;
        this.watermarks = watermarks;
        this.pool = pool;
        this.status = status;
        this.savedCeiling = store.ceiling();
        this.suspect = store.suspectVersions().orElse(null);
    }

    /** At a run's start. What is suspect is saved together with the identity that gave the cause. */
    public void detect(SourceIdentity source, Change.@Nullable Fork fork, boolean jumped) {
        boolean restarted = store.source()
                .filter(saved -> !saved.incarnation().equals(source.incarnation()))
                .isPresent();
        if (restarted) {
            String before = store.source().orElseThrow().description();
            status.failover(
                    before.equals(source.description())
                            ? "The source has restarted, or another server has its address: " + before + "."
                            : "The source is now " + source.description() + ". It was " + before + ".");
        }
        if (fork != null) {
            status.warn(fork.reason() + " What came from the lost part is read again.");
            suspectAllAfter(checkpointer.rewind(fork.kept()), true);
        } else if (restarted) {
            suspectAllAfter(checkpointer.rewind(position -> true), false);
        }
        if (jumped) {
            checkpointer.rewind(position -> false);
        }
        checkpointer.save(source, batch -> batch.suspect(suspect));
        if (suspect != null) {
            unchecked.addAll(tables.all());
        }
    }

    /** The rows of a keyless table that a delete may retire: a suspect one must stay to be found. */
    ReplicaRows.Filter unsuspectedRows(CapturedTable table) {
        return suspect == null ? ReplicaRows.Filter.ALL : range(table, suspect).outside();
    }

    /** Whether the replica may still hold rows from lost commits. */
    public boolean undoing() {
        return suspect != null;
    }

    /** Returns whether anything is left to do. */
    public boolean advance() {
        if (suspect == null || watermarks.saved() < awaitedWatermark) {
            return suspect != null;
        }
        if (unchecked.isEmpty()) {
            suspect = null;
            checkpointer.save(batch -> batch.suspect(null));
        } else if (check(unchecked.element(), suspect)) {
            unchecked.remove();
            if (unchecked.isEmpty()) {
                awaitedWatermark = watermarks.nextUrgent();
            }
        }
        return suspect != null;
    }

    private void suspectAllAfter(Optional<PastCheckpoint> kept, boolean forked) {
        long streamed = kept.map(PastCheckpoint::streamed).orElse(0L);
        long read = kept.map(PastCheckpoint::read).orElse(0L);
        suspect = suspect == null
                ? new SuspectVersions(streamed, read, savedCeiling)
                : new SuspectVersions(
                        Math.min(streamed, suspect.streamed()), Math.min(read, suspect.read()), savedCeiling);
        for (CapturedTable table : tables.all()) {
            // A keyless table's backfill would retire its suspect rows before the search has found them.
            if ((forked && (kept.isEmpty() || table.rewrittenAfter(read)))
                    || (table.schema().keyless() && table.needsBackfill())) {
                table.recopyAfterFork(REASON);
            } else if (table.needsBackfill()) {
                // A backfill reads ahead of the stream, and all its rows have one version.
                table.backfillProgress(null);
            }
        }
    }

    /** Returns whether the table is dealt with. */
    private boolean check(CapturedTable table, SuspectVersions versions) {
        boolean moot = !tables.contains(table)
                || table.backfillRequests().stream()
                        .anyMatch(request -> request.scope() instanceof BackfillRequest.Whole);
        if (moot) {
            if (tables.contains(table)
                    && table.schema().keyless()
                    && table.shadow() == null
                    && !table.health().idsMayRecur()) {
                table.recopyAfterFork(REASON);
            }
            search = null;
            return true;
        }
        if (search == null || search.generation() != table.generation()) {
            VersionRange range = range(table, versions);
            Supplier<Optional<List<Row>>> find =
                    () -> range.lastWritten(replica.clickHouse(), replica.rows(), MOST_KEYS);
            search = new Search(table.generation(), CompletableFuture.supplyAsync(find, pool));
        }
        if (!search.keys().isDone()) {
            return false;
        }
        found(search).ifPresentOrElse(keys -> refetch(table, keys), () -> table.recopyAfterFork(REASON));
        search = null;
        return true;
    }

    /** A backfill stands in for a search that is refused, and sets the table aside if it fares no better. */
    private static Optional<List<Row>> found(Search search) {
        try {
            return Threads.await(search.keys());
        } catch (StatementRejected | Problem.Refusal refused) {
            return Optional.empty();
        }
    }

    private void refetch(CapturedTable table, List<Row> keys) {
        if (!keys.isEmpty()) {
            status.warn("Reading " + keys.size() + " rows of " + table.id()
                    + " again: the source may have lost their last change.");
            refetches.defer(table, keys);
        }
    }

    private VersionRange range(CapturedTable table, SuspectVersions versions) {
        return replay.withoutConfirmed(
                new VersionRange(table.target(), versions.above(table.schema()), versions.until()));
    }
}
