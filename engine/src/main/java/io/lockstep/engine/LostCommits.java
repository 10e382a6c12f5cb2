package io.lockstep.engine;

import io.lockstep.model.Change;
import io.lockstep.model.Row;
import io.lockstep.model.Threads;
import io.lockstep.model.source.SourceIdentity;
import io.lockstep.store.Debt;
import io.lockstep.store.OffsetStore;
import io.lockstep.store.SuspectVersions;
import io.lockstep.store.Watermark;
import io.lockstep.writer.ReplicaRows;
import io.lockstep.writer.VersionRange;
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
final class LostCommits {
    private static final String REASON = "commits that the source has lost";
    private static final int MOST_KEYS = 100_000;

    private final OffsetStore store;
    private final Replica replica;
    private final Tables tables;
    private final Checkpointer checkpointer;
    private final OwedRows owed;
    private final Marks marks;
    private final Executor pool;
    private final Board board;
    /** No earlier run gave a higher version. */
    private final long floor;

    private final Deque<Table> unchecked = new ArrayDeque<>();
    private @Nullable SuspectVersions suspect;
    private @Nullable Search search;
    private long awaitedMark = Marks.FIRST;

    /** It counts only if nothing has happened to the table since it began. */
    private record Search(long upheavals, CompletableFuture<Optional<List<Row>>> keys) {}

    LostCommits(
            OffsetStore store,
            Replica replica,
            Tables tables,
            Checkpointer checkpointer,
            OwedRows owed,
            Marks marks,
            Executor pool,
            Board board) {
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
    void notice(SourceIdentity source, Change.@Nullable Fork fork, boolean jumped) {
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
    ReplicaRows.Filter beyondSuspicion(Table table) {
        return suspect == null ? ReplicaRows.Filter.ALL : range(table, suspect).outside();
    }

    /** Gives whether anything is left to do. */
    boolean advance() {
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

    private void suspectAllAfter(Optional<Watermark> kept, boolean forked) {
        long streamed = kept.map(Watermark::streamed).orElse(0L);
        long read = kept.map(Watermark::read).orElse(0L);
        suspect = suspect == null
                ? new SuspectVersions(streamed, read, floor)
                : new SuspectVersions(Math.min(streamed, suspect.streamed()), Math.min(read, suspect.read()), floor);
        for (Table table : tables.all()) {
            if (forked && (kept.isEmpty() || table.rewrittenAfter(read))) {
                table.recopy(REASON);
            } else if (!table.debts().isEmpty()) {
                // A copy reads ahead of the stream, and all its rows have one version.
                table.debts().progress(null);
            }
        }
    }

    /** Gives whether the table is dealt with. */
    private boolean check(Table table, SuspectVersions versions) {
        boolean moot = tables.find(table.id()).filter(table::equals).isEmpty()
                || table.debts().list().stream().anyMatch(debt -> debt.scope() instanceof Debt.Whole);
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

    private void reread(Table table, List<Row> keys) {
        if (!keys.isEmpty()) {
            board.warn("Reading " + keys.size() + " rows of " + table.id()
                    + " again: the source may have lost their last change.");
            keys.forEach(key -> owed.oweKey(table, key));
        }
    }

    private static VersionRange range(Table table, SuspectVersions versions) {
        return new VersionRange(table.target(), versions.above(table.shape()), versions.until());
    }
}
