package io.lockstep.writer.insert;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/**
 * The pages of acknowledged chunks, for the next chunks. A page outlives several garbage collections, each of which would
 * copy a new one. One thread calls it.
 */
public final class PagePool {
    static final int PAGE_BYTES = 128 << 10;

    private final Deque<byte[]> free = new ArrayDeque<>();

    byte[] take() {
        return free.isEmpty() ? new byte[PAGE_BYTES] : free.pop();
    }

    /** Empties the list. */
    void giveBack(List<byte[]> pages) {
        pages.forEach(free::push);
        pages.clear();
    }

    /** Leaves all but so many bytes to the garbage collector. */
    void keepAtMost(long bytes) {
        while (!free.isEmpty() && (long) free.size() * PAGE_BYTES > bytes) {
            free.pop();
        }
    }
}
