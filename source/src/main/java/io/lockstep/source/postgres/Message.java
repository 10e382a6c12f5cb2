package io.lockstep.source.postgres;

import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A message of pgoutput's protocol version 1. */
sealed interface Message {
    record Begin(Lsn commit, Instant committed, int xid) implements Message {}

    record Commit(Lsn end, Instant committed) implements Message {}

    /** Comes before a relation's first change, and again after anything that may have altered it. */
    record Relation(long oid, boolean fullIdentity, List<Field> fields) implements Message {}

    record Field(String name, long typeOid, int modifier, boolean identifying) {}

    /** An insert has no {@code before}, and a delete no {@code after}. An update has one only if the log needs it. */
    record RowMessage(
            char operation,
            long relation,
            @Nullable Tuple before,
            @Nullable Tuple after) implements Message {}

    record Truncate(List<Long> relations) implements Message {}

    /** From {@code pg_logical_emit_message}. */
    record Emitted(String prefix, ByteBuffer content) implements Message {}

    /** A type's name, or a transaction's origin. */
    record Ignored() implements Message {}

    /** Each value's start and end in {@code bytes}. A start may instead be one of the two constants. */
    record Tuple(byte[] bytes, int[] bounds) {
        static final int NULL = -1;

        /** An update left this out-of-line value as it was, so the log does not have it. */
        static final int UNCHANGED = -2;

        int width() {
            return bounds.length / 2;
        }

        int start(int field) {
            return bounds[2 * field];
        }

        int end(int field) {
            return bounds[2 * field + 1];
        }
    }
}
