package io.lockstep.source.postgres;

import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The transactions that had ended at one moment, as {@code pg_current_snapshot()} tells them. */
record Xids(long next, Set<Long> running) {
    static final String CURRENT = "SELECT pg_current_snapshot()";

    static Xids parse(String snapshot) {
        String[] parts = snapshot.split(":", -1);
        return new Xids(
                Long.parseLong(parts[1]),
                Stream.of(parts[2].split(","))
                        .filter(xid -> !xid.isEmpty())
                        .map(Long::valueOf)
                        .collect(Collectors.toUnmodifiableSet()));
    }

    boolean sees(long xid) {
        return xid < next && (running.isEmpty() || !running.contains(xid));
    }

    /** The log and the catalog hold only an id's low 32 bits. PostgreSQL keeps live ids within 2^31 of each other. */
    long widen(int xid) {
        return next + (xid - (int) next);
    }
}
