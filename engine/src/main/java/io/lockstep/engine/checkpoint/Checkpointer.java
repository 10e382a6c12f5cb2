package io.lockstep.engine.checkpoint;

import io.lockstep.engine.clock.VersionSequencer;
import io.lockstep.engine.clock.Watermarks;
import io.lockstep.engine.status.StatusTracker;
import io.lockstep.engine.table.CapturedTables;
import io.lockstep.model.Position;
import io.lockstep.model.SourceState;
import io.lockstep.model.source.SourceIdentity;
import io.lockstep.store.Checkpoint;
import io.lockstep.store.OffsetStore;
import io.lockstep.store.PastCheckpoint;
import io.lockstep.store.ReplayStart;
import io.lockstep.store.SuspectVersions;
import io.lockstep.writer.client.Step;
import io.lockstep.writer.insert.ChunkWriter;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Saves checkpoints. A checkpoint is the last transaction boundary before which ClickHouse has acknowledged every row,
 * and is saved in one write with the source's state and the tables' state.
 */
public final class Checkpointer {
    private static final long BUSY_NANOS = Duration.ofSeconds(1).toNanos();
    private static final long IDLE_NANOS = Duration.ofSeconds(5).toNanos();

    /** A save takes time for each table, so even those that are waited for rest in between. */
    private static final long REST_NANOS_PER_TABLE = 40_000;

    private final OffsetStore store;
    private final ChunkWriter writer;
    private final CapturedTables tables;
    private final Watermarks watermarks;
    private final CheckpointHistory history;
    private final VersionSequencer versions;
    private final RestoreCheck restores;
    private final ReplayFilter replay;
    private final StatusTracker status;
    private final Consumer<Position> onSaved;
    private final Deque<Candidate> candidates = new ArrayDeque<>();
    private final List<SourceState> sourceEdits = new ArrayList<>();
    private OffsetStore.Batch batch;
    private @Nullable Position boundary;
    /** Null while the boundary lies within a replay. */
    private @Nullable ReplayStart replayStart;

    private Instant reached = Instant.MIN;
    private @Nullable Candidate acknowledged;
    private long savedAt = System.nanoTime();
    private long savedWritten;
    private boolean planning;

    /** A boundary that can be saved once the writer has acknowledged {@code written}. */
    private record Candidate(
            Position position,
            ReplayStart replayStart,
            List<SourceState> sourceEdits,
            long written,
            long watermark,
            Instant reached,
            Optional<PastCheckpoint> versions) {}

    public Checkpointer(
            OffsetStore store,
            ChunkWriter writer,
            CapturedTables tables,
            Watermarks watermarks,
            VersionSequencer versions,
            RestoreCheck restores,
            ReplayFilter replay,
            StatusTracker status,
            Consumer<Position> onSaved) {
        this.store = store;
        this.writer = writer;
        this.tables = tables;
        this.watermarks = watermarks;
        this.versions = versions;
        this.history = new CheckpointHistory(store.pastCheckpoints(), versions);
        this.restores = restores;
        this.replay = replay;
        this.status = status;
        this.onSaved = onSaved;
        this.batch = store.batch();
    }

    /** The stream stands between two transactions, at this position. */
    public void boundary(Position position, SourceState edits) {
        boundary = position;
        replayStart = replay.here().orElse(null);
        history.boundary();
        if (!edits.isEmpty()) {
            sourceEdits.add(edits);
        }
    }

    /** The stream has delivered this watermark. */
    public void watermark(long token) {
        replayStart = replay.here().orElse(null);
        history.boundary();
        watermarks.deliver(token).ifPresent(this::reached);
    }

    /** The stream has delivered what the source had committed by this moment. */
    public void reached(Instant moment) {
        reached = moment;
    }

    /** Rows above this version have been read from the source just now, ahead of the stream. */
    public void readAhead(long version) {
        history.readAhead(version, watermarks.next());
    }

    /** Declares that every change so far is with the writer or in a backfill request, so its boundary may be saved. */
    public void propose() {
        if (boundary != null && replayStart != null) {
            // Rows that were refetched since the boundary belong before it, unless a transaction has begun.
            ReplayStart start =
                    replayStart.changes() == replay.delivered() ? replay.here().orElseThrow() : replayStart;
            long watermark = watermarks.delivered();
            Optional<PastCheckpoint> past = history.at(boundary, watermark);
            candidates.add(new Candidate(
                    boundary, start, List.copyOf(sourceEdits), writer.written(), watermark, reached, past));
            sourceEdits.clear();
        }
    }

    /** Also waits for the writer, so that the next save holds the latest boundary. */
    public void proposeAndDrain() {
        propose();
        writer.drain();
    }

    /** Plans a schema change and moves past it. No save can come between: the tables would be ahead of the position. */
    List<Step> planBarrier(Position position, SourceState edits, Supplier<List<Step>> plan) {
        planning = true;
        List<Step> steps = plan.get();
        planning = false;
        boundary(position, edits);
        proposeAndDrain();
        return steps;
    }

    /** What the stream wrote at or below this version is acknowledged, is never replayed, and needs no second look. */
    public long savedVersion() {
        long saved = history.newest().map(PastCheckpoint::read).orElse(0L);
        return Math.min(
                saved, store.suspectVersions().map(SuspectVersions::read).orElse(saved));
    }

    /** With the next save, forgets the checkpoints after the last that is {@code kept}. Returns that one. */
    public Optional<PastCheckpoint> rewind(Predicate<Position> kept) {
        history.rewind(kept, batch);
        return history.newest();
    }

    public void saveIfDue() {
        Candidate last = collect();
        if (last != null) {
            long interval = last.written() == savedWritten ? IDLE_NANOS : BUSY_NANOS;
            if (watermarks.awaited() && last.watermark() > watermarks.saved()) {
                interval =
                        Math.min(BUSY_NANOS, REST_NANOS_PER_TABLE * tables.all().size());
            }
            if (System.nanoTime() - savedAt >= interval) {
                save();
            }
        }
    }

    public void save() {
        save(edits -> {});
    }

    /** Also saves who the source is. A cluster's servers come and go, so every id that was ever seen counts. */
    public void save(SourceIdentity source, Consumer<OffsetStore.Batch> edits) {
        Set<String> ids = new HashSet<>(source.ids());
        store.source().ifPresent(saved -> ids.addAll(saved.ids()));
        save(next -> edits.accept(next.source(new SourceIdentity(source.description(), ids, source.incarnation()))));
    }

    /** Saves the tables' state, the acknowledged position and these further edits, all or nothing. */
    public void save(Consumer<OffsetStore.Batch> edits) {
        if (planning) {
            throw new IllegalStateException("A checkpoint was to be saved while a schema change was being planned");
        }
        Candidate last = collect();
        long watermark = last == null ? watermarks.saved() : last.watermark();
        restores.writeTo(batch);
        replay.writeTo(batch);
        tables.writeTo(batch, watermark, versions::next);
        if (last != null) {
            last.versions().ifPresent(past -> history.add(past, batch));
        }
        edits.accept(batch);
        batch.save();
        batch = store.batch();
        savedAt = System.nanoTime();
        if (last != null) {
            acknowledged = null;
            savedWritten = last.written();
            watermarks.saved(watermark);
            status.saved(last.position());
            onSaved.accept(last.position());
        }
    }

    /** Moves the candidates that ClickHouse has acknowledged into the batch, and returns the newest unsaved one. */
    private @Nullable Candidate collect() {
        while (!candidates.isEmpty() && writer.acknowledged(candidates.element().written())) {
            Candidate next = candidates.remove();
            next.sourceEdits().forEach(batch::sourceState);
            batch.checkpoint(new Checkpoint(next.position(), null)).replayStart(next.replayStart());
            if (next.reached().isAfter(Instant.MIN)) {
                status.caughtUpTo(next.reached());
                tables.caughtUpTo(next.reached());
            }
            acknowledged = next;
        }
        return acknowledged;
    }
}
