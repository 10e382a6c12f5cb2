package io.lockstep.source.postgres.connection;

import java.util.List;
import java.util.stream.Stream;

/** One row of a small result, as PostgreSQL prints it. NULL is the empty string. */
public record TextRow(List<String> values) {
    public String text(int index) {
        return values.get(index);
    }

    /** Zero for NULL. */
    public long number(int index) {
        return text(index).isEmpty() ? 0 : Long.parseLong(text(index));
    }

    public int integer(int index) {
        return Math.toIntExact(number(index));
    }

    public boolean flag(int index) {
        return text(index).equals("t");
    }

    /** The elements of an {@code int2vector} or an {@code oidvector}. */
    public List<Long> numbers(int index) {
        return text(index).isEmpty()
                ? List.of()
                : Stream.of(text(index).split(" ")).map(Long::valueOf).toList();
    }

    public List<Integer> integers(int index) {
        return numbers(index).stream().map(Math::toIntExact).toList();
    }
}
