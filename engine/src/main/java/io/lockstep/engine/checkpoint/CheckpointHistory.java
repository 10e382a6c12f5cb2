package io.lockstep.engine.checkpoint;

import static java.util.Objects.requireNonNull;

import io.lockstep.engine.clock.VersionSequencer;
import io.lockstep.engine.clock.Watermarks;
import io.lockstep.model.Position;
import io.lockstep.store.OffsetStore;
import io.lockstep.store.PastCheckpoint;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/** Remembers which versions lay before the checkpoint, and before earlier ones: the older, the farther apart. */
final class CheckpointHistory {
    private static final int SLOTS = 64;
    private static final Comparator<PastCheckpoint> ORDER =
            Comparator.comparingLong(PastCheckpoint::streamed).thenComparingLong(PastCheckpoint::read);

    private final VersionSequencer versions;
    /** Each with its slot in the state. */
    private final NavigableMap<PastCheckpoint, String> saved = new TreeMap<>(ORDER);
    /** By watermark, the version above which rows were read that the stream passes only with that watermark. */
    private final NavigableMap<Long, Long> readAhead = new TreeMap<>();

    private long atBoundary;

    CheckpointHistory(Map<String, PastCheckpoint> slots, VersionSequencer versions) {
        this.versions = versions;
        slots.forEach((slot, checkpoint) -> saved.put(checkpoint, slot));
    }

    /** The stream stands between two transactions. */
    void boundary() {
        atBoundary = versions.last();
    }

    /** Rows above this version have been read from a source that stands before this watermark. */
    void readAhead(long version, long watermark) {
        readAhead.merge(watermark, version, Math::min);
    }

    /**
     * For the last boundary, which has passed this watermark. Before a run's first watermark, an earlier run's rows may
     * lie ahead.
     */
    Optional<PastCheckpoint> at(Position boundary, long watermark) {
        readAhead.headMap(watermark, true).clear();
        long read = readAhead.values().stream().reduce(atBoundary, Math::min);
        return watermark < Watermarks.FIRST
                ? Optional.empty()
                : Optional.of(new PastCheckpoint(boundary, atBoundary, read));
    }

    Optional<PastCheckpoint> newest() {
        return Optional.ofNullable(saved.lastEntry()).map(Map.Entry::getKey);
    }

    /** Of two with the same versions the earlier position stays, since the source is likelier to keep it. */
    void add(PastCheckpoint checkpoint, OffsetStore.Batch batch) {
        if (saved.isEmpty() || ORDER.compare(checkpoint, saved.lastKey()) > 0) {
            String slot = IntStream.range(0, SLOTS)
                    .mapToObj(Integer::toString)
                    .filter(name -> !saved.containsValue(name))
                    .findFirst()
                    .orElseGet(() -> requireNonNull(saved.remove(mostRedundant())));
            saved.put(checkpoint, slot);
            batch.pastCheckpoint(slot, checkpoint);
        }
    }

    /** Forgets the newest ones, back to the first whose position is kept. */
    void rewind(Predicate<Position> kept, OffsetStore.Batch batch) {
        while (!saved.isEmpty() && !kept.test(saved.lastKey().position())) {
            batch.pastCheckpoint(saved.pollLastEntry().getValue(), null);
        }
    }

    /** The one whose neighbours are closest to each other, for their age. */
    private PastCheckpoint mostRedundant() {
        List<PastCheckpoint> all = List.copyOf(saved.keySet());
        double now = (double) saved.lastKey().streamed();
        ToDoubleFunction<Integer> gap =
                i -> (all.get(i + 1).streamed() - all.get(i - 1).streamed())
                        / (now - all.get(i).streamed() + 1);
        return all.get(IntStream.range(1, all.size() - 1)
                .boxed()
                .min(Comparator.comparingDouble(gap))
                .orElseThrow());
    }
}
