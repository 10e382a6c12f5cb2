package io.lockstep.source.postgres;

import java.util.List;
import java.util.stream.Stream;

/** One row of a small result, as PostgreSQL prints it. NULL is the empty string. */
record Cells(List<String> values) {
    String text(int index) {
        return values.get(index);
    }

    /** Zero for NULL. */
    long number(int index) {
        return text(index).isEmpty() ? 0 : Long.parseLong(text(index));
    }

    int integer(int index) {
        return Math.toIntExact(number(index));
    }

    boolean flag(int index) {
        return text(index).equals("t");
    }

    /** The elements of an {@code int2vector}. */
    List<Integer> integers(int index) {
        return text(index).isEmpty()
                ? List.of()
                : Stream.of(text(index).split(" ")).map(Integer::valueOf).toList();
    }
}
