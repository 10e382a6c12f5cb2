package io.lockstep.engine.checkpoint;

import io.lockstep.engine.clock.VersionSequencer;
import io.lockstep.engine.clock.Watermarks;
import io.lockstep.engine.status.StatusTracker;
import io.lockstep.engine.table.CapturedTables;
import io.lockstep.model.Position;
import io.lockstep.model.SourceState;
import io.lockstep.store.Checkpoint;
import io.lockstep.store.OffsetStore;
import io.lockstep.store.PastCheckpoint;
import io.lockstep.store.SuspectVersions;
import io.lockstep.writer.insert.ChunkWriter;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Saves the last boundary before which ClickHouse has acknowledged every row, together with the tables' state. */
public final class Checkpointer {
    private static final long BUSY_NANOS = Duration.ofSeconds(1).toNanos();
    private static final long IDLE_NANOS = Duration.ofSeconds(5).toNanos();

    private final OffsetStore store;
    private final ChunkWriter writer;
    private final CapturedTables tables;
    private final Watermarks marks;
    private final CheckpointHistory watermarks;
    private final VersionSequencer versions;
    private final RestoreCheck restores;
    private final StatusTracker board;
    private final Consumer<Position> released;
    private final Deque<Candidate> candidates = new ArrayDeque<>();
    private final List<SourceState> notes = new ArrayList<>();
    private OffsetStore.Batch batch;
    private @Nullable Position boundary;
    private Instant reached = Instant.MIN;
    private @Nullable Candidate acknowledged;
    private long savedAt = System.nanoTime();
    private long savedWritten;

    /** A boundary that can be saved once the writer has acknowledged {@code written}. */
    private record Candidate(
            Position position,
            List<SourceState> notes,
            long written,
            long mark,
            Instant reached,
            Optional<PastCheckpoint> watermark) {}

    /** @param released told each position once it is saved */
    public Checkpointer(
            OffsetStore store,
            ChunkWriter writer,
            CapturedTables tables,
            Watermarks marks,
            VersionSequencer versions,
            RestoreCheck restores,
            StatusTracker board,
            Consumer<Position> released) {
        this.store = store;
        this.writer = writer;
        this.tables = tables;
        this.marks = marks;
        this.versions = versions;
        this.watermarks = new CheckpointHistory(store.pastCheckpoints(), versions);
        this.restores = restores;
        this.board = board;
        this.released = released;
        this.batch = store.batch();
    }

    public void boundary(Position position, SourceState edits) {
        boundary = position;
        watermarks.boundary();
        if (!edits.isEmpty()) {
            notes.add(edits);
        }
    }

    /** The feed has delivered what the source had committed by this moment. */
    public void reached(Instant moment) {
        reached = moment;
    }

    /** To be called only when every change so far is with the writer, or is a debt. */
    public void propose() {
        if (boundary != null) {
            candidates.add(new Candidate(
                    boundary,
                    List.copyOf(notes),
                    writer.written(),
                    marks.delivered(),
                    reached,
                    watermarks.at(boundary, marks.delivered())));
            notes.clear();
        }
    }

    public void saveIfDue() {
        Candidate last = collect();
        if (last != null) {
            long interval = last.written() == savedWritten ? IDLE_NANOS : BUSY_NANOS;
            if (System.nanoTime() - savedAt >= interval || (marks.awaited() && last.mark() > marks.saved())) {
                save();
            }
        }
    }

    /** Waits for the writer, so that the next save holds the latest boundary. The rule of {@link #propose} applies. */
    public void catchUp() {
        propose();
        drain();
    }

    /** What the stream wrote at or below this version is acknowledged, is never replayed, and needs no second look. */
    public long savedVersion() {
        long saved = watermarks.newest().map(PastCheckpoint::read).orElse(0L);
        return Math.min(
                saved, store.suspectVersions().map(SuspectVersions::read).orElse(saved));
    }

    /** From the next save on, no watermark is past the last position that is kept. */
    public void rewind(Predicate<Position> kept) {
        watermarks.rewind(kept, batch);
    }

    public CheckpointHistory watermarks() {
        return watermarks;
    }

    public void drain() {
        writer.drain();
    }

    public void save() {
        save(edits -> {});
    }

    /** Saves the tables' state, the acknowledged position and these further edits, all or nothing. */
    public void save(Consumer<OffsetStore.Batch> edits) {
        Candidate last = collect();
        long mark = last == null ? marks.saved() : last.mark();
        restores.writeTo(batch);
        tables.writeTo(batch, mark, versions::next);
        if (last != null) {
            last.watermark().ifPresent(watermark -> watermarks.add(watermark, batch));
        }
        edits.accept(batch);
        batch.save();
        batch = store.batch();
        savedAt = System.nanoTime();
        if (last != null) {
            acknowledged = null;
            savedWritten = last.written();
            marks.saved(mark);
            board.saved(last.position());
            released.accept(last.position());
        }
    }

    private @Nullable Candidate collect() {
        while (!candidates.isEmpty() && writer.acknowledged(candidates.element().written())) {
            Candidate next = candidates.remove();
            next.notes().forEach(batch::sourceState);
            batch.checkpoint(new Checkpoint(next.position(), null));
            if (next.reached().isAfter(Instant.MIN)) {
                board.caughtUpTo(next.reached());
            }
            acknowledged = next;
        }
        return acknowledged;
    }
}
