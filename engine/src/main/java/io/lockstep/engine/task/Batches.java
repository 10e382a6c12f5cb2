package io.lockstep.engine.task;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.Consumer;

/** Collects items into lists that are small enough for one query. */
public final class Batches<T> implements Consumer<T> {
    private static final int SIZE = 10_000;

    private final Consumer<List<T>> each;
    private final List<T> items = new ArrayList<>();

    public Batches(Consumer<List<T>> each) {
        this.each = each;
    }

    public static <T> void of(Collection<T> items, Consumer<List<T>> each) {
        Batches<T> batches = new Batches<>(each);
        items.forEach(batches);
        batches.flush();
    }

    @Override
    public void accept(T item) {
        items.add(item);
        if (items.size() == SIZE) {
            flush();
        }
    }

    public void flush() {
        if (!items.isEmpty()) {
            List<T> batch = List.copyOf(items);
            items.clear();
            each.accept(batch);
        }
    }
}
