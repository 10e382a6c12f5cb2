package io.lockstep.source.shaping;

import static java.util.Objects.requireNonNull;

import io.lockstep.model.Column;
import io.lockstep.model.Row;
import io.lockstep.model.source.RowShaper;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Shapes the rows that only the replica still has. */
final class KeptRowShaper implements RowShaper {
    private final TableShape shape;
    private final List<String> filtered;
    private final int[] places;
    private final Function<Row, Truth> test;
    private final Map<String, Integer> indexes = new HashMap<>();

    KeptRowShaper(TableShape shape) {
        this.shape = shape;
        this.filtered = shape.filter().map(RowFilter::columns).orElse(List.of());
        this.places = shape.source().indexes(filtered);
        this.test = shape.filter().map(RowFilter::ofReplicaRows).orElse(row -> Truth.TRUE);
        shape.source().names().forEach(name -> indexes.put(name, indexes.size()));
    }

    @Override
    public List<Column> filterColumns() {
        return shape.source().columns(filtered);
    }

    @Override
    public Optional<Boolean> passes(Row values) {
        Truth truth = test.apply(values.widen(places, indexes.size()));
        return truth == Truth.UNDECIDED ? Optional.empty() : Optional.of(truth == Truth.TRUE);
    }

    @Override
    public @Nullable Object mask(String column, @Nullable Object value) {
        return shape.applyTo(requireNonNull(indexes.get(column)), value);
    }
}
