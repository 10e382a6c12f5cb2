package io.lockstep.engine;

import static java.util.Objects.requireNonNull;

import io.lockstep.model.Position;
import io.lockstep.store.OffsetStore;
import io.lockstep.store.Watermark;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/** Remembers which versions lay before the saved position, and before earlier ones: the older, the farther apart. */
final class Watermarks {
    private static final int SLOTS = 64;
    private static final Comparator<Watermark> ORDER =
            Comparator.comparingLong(Watermark::streamed).thenComparingLong(Watermark::read);

    private final VersionSequencer versions;
    /** Each with its slot in the state. */
    private final NavigableMap<Watermark, String> saved = new TreeMap<>(ORDER);
    /** By mark, the version above which rows were read that the stream passes only with that mark. */
    private final NavigableMap<Long, Long> readAhead = new TreeMap<>();

    private long atBoundary;

    Watermarks(Map<String, Watermark> slots, VersionSequencer versions) {
        this.versions = versions;
        slots.forEach((slot, watermark) -> saved.put(watermark, slot));
    }

    /** The stream stands between two transactions. */
    void boundary() {
        atBoundary = versions.last();
    }

    /** Rows above this version have been read from a source that stands before this mark. */
    void readAhead(long version, long mark) {
        readAhead.merge(mark, version, Math::min);
    }

    /**
     * For the last boundary, which has passed this mark. Before a run's first mark, an earlier run's rows may lie
     * ahead.
     */
    Optional<Watermark> at(Position boundary, long mark) {
        readAhead.headMap(mark, true).clear();
        long read = readAhead.values().stream().reduce(atBoundary, Math::min);
        return mark < Marks.FIRST ? Optional.empty() : Optional.of(new Watermark(boundary, atBoundary, read));
    }

    Optional<Watermark> newest() {
        return Optional.ofNullable(saved.lastEntry()).map(Map.Entry::getKey);
    }

    /** Of two with the same versions the earlier position stays, since the source is likelier to keep it. */
    void add(Watermark watermark, OffsetStore.Batch batch) {
        if (saved.isEmpty() || ORDER.compare(watermark, saved.lastKey()) > 0) {
            String slot = IntStream.range(0, SLOTS)
                    .mapToObj(Integer::toString)
                    .filter(name -> !saved.containsValue(name))
                    .findFirst()
                    .orElseGet(() -> requireNonNull(saved.remove(leastMissed())));
            saved.put(watermark, slot);
            batch.watermark(slot, watermark);
        }
    }

    /** Forgets the newest ones, back to the first whose position is kept. */
    void rewind(Predicate<Position> kept, OffsetStore.Batch batch) {
        while (!saved.isEmpty() && !kept.test(saved.lastKey().position())) {
            batch.watermark(saved.pollLastEntry().getValue(), null);
        }
    }

    /** The one whose neighbours are closest to each other, for their age. */
    private Watermark leastMissed() {
        List<Watermark> all = List.copyOf(saved.keySet());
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
