package io.lockstep.engine.stream;

import io.lockstep.engine.checkpoint.Checkpointer;
import io.lockstep.engine.clock.Watermarks;
import io.lockstep.engine.lifecycle.SourceCheck;
import io.lockstep.engine.status.StatusTracker;
import io.lockstep.engine.table.CapturedTable;
import io.lockstep.engine.table.CapturedTables;
import io.lockstep.engine.table.Replica;
import io.lockstep.model.Change;
import io.lockstep.model.Row;
import io.lockstep.model.concurrent.Threads;
import io.lockstep.model.source.SourceIdentity;
import io.lockstep.store.BackfillRequest;
import io.lockstep.store.OffsetStore;
import io.lockstep.store.PastCheckpoint;
import io.lockstep.store.SuspectVersions;
import io.lockstep.writer.rows.ReplicaRows;
import io.lockstep.writer.rows.VersionRange;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Takes back what the replica has from commits that the source has lost, as in a failover or a restore. The replay
 * writes again all that the source still has, so what it leaves at a suspect version is read from the source.
 */
public final class LostCommits {
    private static final String REASON = "commits that the source has lost";
    private static final int MOST_KEYS = 100_000;

    private final OffsetStore store;
    private final Replica replica;
    private final CapturedTables tables;
    private final Checkpointer checkpointer;
    private final RefetchQueue owed;
    private final Watermarks marks;
    private final Executor pool;
    private final StatusTracker board;
    /** No earlier run gave a higher version. */
    private final long floor;

    private final Deque<CapturedTable> unchecked = new ArrayDeque<>();
    private @Nullable SuspectVersions suspect;
    private @Nullable Search search;
    private long awaitedMark = Watermarks.FIRST;

    /** It counts only if nothing has happened to the table since it began. */
    private record Search(long upheavals, CompletableFuture<Optional<List<Row>>> keys) {}

    public LostCommits(
            OffsetStore store,
            Replica replica,
            CapturedTables tables,
            Checkpointer checkpointer,
            RefetchQueue owed,
            Watermarks marks,
            Executor pool,
            StatusTracker board) {
        this.store = store;
        this.replica = replica;
        this.tables = tables;
        this.checkpointer = checkpointer;
        this.owed = owed;
        this.marks = marks;
        this.pool = pool;
        this.board = board;
        this.floor = store.ceiling();
        this.suspect = store.suspectVersions().orElse(null);
    }

    /** At a run's start. What is suspect is saved together with the identity that gave the cause. */
    public void notice(SourceIdentity source, Change.@Nullable Fork fork, boolean jumped) {
        boolean restarted = store.source()
                .filter(saved -> !saved.incarnation().equals(source.incarnation()))
                .isPresent();
        if (fork != null) {
            board.warn(fork.reason() + " What came from the lost part is read again.");
            checkpointer.rewind(fork.kept());
        }
        if (fork != null || restarted) {
            suspectAllAfter(checkpointer.watermarks().newest(), fork != null);
        }
        if (jumped) {
            checkpointer.rewind(position -> false);
        }
        checkpointer.save(
                batch -> batch.source(SourceCheck.merged(store, source)).suspect(suspect));
        if (suspect != null) {
            unchecked.addAll(tables.all());
        }
    }

    /** The rows of a keyless table that a delete may retire: a suspect one must stay to be found. */
    ReplicaRows.Filter beyondSuspicion(CapturedTable table) {
        return suspect == null ? ReplicaRows.Filter.ALL : range(table, suspect).outside();
    }

    /** Gives whether anything is left to do. */
    public boolean advance() {
        if (suspect == null || marks.saved() < awaitedMark) {
            return suspect != null;
        }
        if (unchecked.isEmpty()) {
            suspect = null;
            checkpointer.save(batch -> batch.suspect(null));
        } else if (check(unchecked.element(), suspect)) {
            unchecked.remove();
            if (unchecked.isEmpty()) {
                awaitedMark = marks.soon();
            }
        }
        return suspect != null;
    }

    private void suspectAllAfter(Optional<PastCheckpoint> kept, boolean forked) {
        long streamed = kept.map(PastCheckpoint::streamed).orElse(0L);
        long read = kept.map(PastCheckpoint::read).orElse(0L);
        suspect = suspect == null
                ? new SuspectVersions(streamed, read, floor)
                : new SuspectVersions(Math.min(streamed, suspect.streamed()), Math.min(read, suspect.read()), floor);
        for (CapturedTable table : tables.all()) {
            if (forked && (kept.isEmpty() || table.rewrittenAfter(read))) {
                table.recopy(REASON);
            } else if (!table.debts().isEmpty()) {
                // A copy reads ahead of the stream, and all its rows have one version.
                table.debts().progress(null);
            }
        }
    }

    /** Gives whether the table is dealt with. */
    private boolean check(CapturedTable table, SuspectVersions versions) {
        boolean moot = tables.find(table.id()).filter(table::equals).isEmpty()
                || table.debts().list().stream().anyMatch(debt -> debt.scope() instanceof BackfillRequest.Whole);
        if (moot) {
            search = null;
            return true;
        }
        if (search == null || search.upheavals() != table.upheavals()) {
            VersionRange range = range(table, versions);
            search = new Search(
                    table.upheavals(),
                    CompletableFuture.supplyAsync(
                            () -> range.lastWritten(replica.clickHouse(), replica.rows(), MOST_KEYS), pool));
        }
        if (!search.keys().isDone()) {
            return false;
        }
        Threads.await(search.keys()).ifPresentOrElse(keys -> reread(table, keys), () -> table.recopy(REASON));
        search = null;
        return true;
    }

    private void reread(CapturedTable table, List<Row> keys) {
        if (!keys.isEmpty()) {
            board.warn("Reading " + keys.size() + " rows of " + table.id()
                    + " again: the source may have lost their last change.");
            keys.forEach(key -> owed.oweKey(table, key));
        }
    }

    private static VersionRange range(CapturedTable table, SuspectVersions versions) {
        return new VersionRange(table.target(), versions.above(table.shape()), versions.until());
    }
}
