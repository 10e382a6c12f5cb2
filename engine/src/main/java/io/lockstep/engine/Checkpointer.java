package io.lockstep.engine;

import io.lockstep.model.Notes;
import io.lockstep.model.Position;
import io.lockstep.store.Checkpoint;
import io.lockstep.store.OffsetStore;
import io.lockstep.store.SuspectVersions;
import io.lockstep.store.Watermark;
import io.lockstep.writer.ChunkWriter;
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
final class Checkpointer {
    private static final long BUSY_NANOS = Duration.ofSeconds(1).toNanos();
    private static final long IDLE_NANOS = Duration.ofSeconds(5).toNanos();

    private final OffsetStore store;
    private final ChunkWriter writer;
    private final Tables tables;
    private final Marks marks;
    private final Watermarks watermarks;
    private final VersionSequencer versions;
    private final RestoreCheck restores;
    private final Board board;
    private final Consumer<Position> released;
    private final Deque<Candidate> candidates = new ArrayDeque<>();
    private final List<Notes> notes = new ArrayList<>();
    private OffsetStore.Batch batch;
    private @Nullable Position boundary;
    private Instant reached = Instant.MIN;
    private @Nullable Candidate acknowledged;
    private long savedAt = System.nanoTime();
    private long savedWritten;

    /** A boundary that can be saved once the writer has acknowledged {@code written}. */
    private record Candidate(
            Position position,
            List<Notes> notes,
            long written,
            long mark,
            Instant reached,
            Optional<Watermark> watermark) {}

    /** @param released told each position once it is saved */
    Checkpointer(
            OffsetStore store,
            ChunkWriter writer,
            Tables tables,
            Marks marks,
            VersionSequencer versions,
            RestoreCheck restores,
            Board board,
            Consumer<Position> released) {
        this.store = store;
        this.writer = writer;
        this.tables = tables;
        this.marks = marks;
        this.versions = versions;
        this.watermarks = new Watermarks(store.watermarks(), versions);
        this.restores = restores;
        this.board = board;
        this.released = released;
        this.batch = store.batch();
    }

    void boundary(Position position, Notes edits) {
        boundary = position;
        watermarks.boundary();
        if (!edits.isEmpty()) {
            notes.add(edits);
        }
    }

    /** The feed has delivered what the source had committed by this moment. */
    void reached(Instant moment) {
        reached = moment;
    }

    /** To be called only when every change so far is with the writer, or is a debt. */
    void propose() {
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

    void saveIfDue() {
        Candidate last = collect();
        if (last != null) {
            long interval = last.written() == savedWritten ? IDLE_NANOS : BUSY_NANOS;
            if (System.nanoTime() - savedAt >= interval || (marks.awaited() && last.mark() > marks.saved())) {
                save();
            }
        }
    }

    /** Waits for the writer, so that the next save holds the latest boundary. The rule of {@link #propose} applies. */
    void catchUp() {
        propose();
        drain();
    }

    /** What the stream wrote at or below this version is acknowledged, is never replayed, and needs no second look. */
    long savedVersion() {
        long saved = watermarks.newest().map(Watermark::read).orElse(0L);
        return Math.min(
                saved, store.suspectVersions().map(SuspectVersions::read).orElse(saved));
    }

    /** From the next save on, no watermark is past the last position that is kept. */
    void rewind(Predicate<Position> kept) {
        watermarks.rewind(kept, batch);
    }

    Watermarks watermarks() {
        return watermarks;
    }

    void drain() {
        writer.drain();
    }

    void save() {
        save(edits -> {});
    }

    /** Saves the tables' state, the acknowledged position and these further edits, all or nothing. */
    void save(Consumer<OffsetStore.Batch> edits) {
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
            next.notes().forEach(batch::notes);
            batch.checkpoint(new Checkpoint(next.position(), null));
            if (next.reached().isAfter(Instant.MIN)) {
                board.caughtUpTo(next.reached());
            }
            acknowledged = next;
        }
        return acknowledged;
    }
}
