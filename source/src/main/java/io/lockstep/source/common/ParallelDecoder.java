package io.lockstep.source.common;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Gathers pieces of a log, decodes them on all cores, and hands them on in their order. One thread calls it. That thread
 * does nothing else while pieces are decoded, so decoding may read its state, but must change none.
 */
public final class ParallelDecoder {
    /** Decoded rows take several times this. */
    private static final int MOST_BYTES = 256 << 10;

    /** Less is decoded before another thread would wake. */
    private static final int LEAST_BYTES = 32 << 10;

    private final boolean parallel;
    private List<Piece<?>> gathered = new ArrayList<>();
    private long bytes;

    public ParallelDecoder(boolean parallel) {
        this.parallel = parallel;
    }

    /** If not, a piece of this size is handed on as it is added. */
    public boolean gathers(long size) {
        return parallel && size < MOST_BYTES;
    }

    /** {@code handOn} runs on the calling thread, and gets what {@code decode} returned or threw. */
    public <T> void add(long size, Supplier<T> decode, Consumer<Supplier<T>> handOn) {
        if (!parallel) {
            handOn.accept(decode);
            return;
        }
        gathered.add(new Piece<>(decode, handOn));
        bytes += size;
        if (bytes >= MOST_BYTES) {
            flush();
        }
    }

    /** Hands on every piece so far. */
    public void flush() {
        if (gathered.isEmpty()) {
            return;
        }
        List<Piece<?>> pieces = gathered;
        boolean split = bytes >= LEAST_BYTES;
        gathered = new ArrayList<>();
        bytes = 0;
        if (split) {
            pieces.parallelStream().forEach(Piece::decodeAhead);
        }
        pieces.forEach(Piece::handOn);
    }

    private static final class Piece<T> {
        private final Consumer<Supplier<T>> handOn;
        private Supplier<T> outcome;

        Piece(Supplier<T> decode, Consumer<Supplier<T>> handOn) {
            this.outcome = decode;
            this.handOn = handOn;
        }

        void decodeAhead() {
            try {
                T decoded = outcome.get();
                outcome = () -> decoded;
            } catch (RuntimeException failure) {
                outcome = () -> {
                    throw failure;
                };
            }
        }

        void handOn() {
            handOn.accept(outcome);
        }
    }
}
