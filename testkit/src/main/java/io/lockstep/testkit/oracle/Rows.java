package io.lockstep.testkit.oracle;

import static java.util.stream.Collectors.joining;

import io.lockstep.testkit.oracle.SourceTable.Field;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A table's rows as a multiset of meanings. */
final class Rows {
    private static final int LONGEST_VALUE_SHOWN = 70;

    /** Text that is no value of its column's type. */
    private record Unreadable(String hex) {}

    private final List<Field> fields;
    private final Map<List<@Nullable Object>, Integer> counts = new HashMap<>();

    Rows(List<Field> fields, Stream<List<String>> printed) {
        this.fields = fields;
        printed.forEach(cells -> {
            List<@Nullable Object> row = new ArrayList<>(cells.size());
            for (int i = 0; i < cells.size(); i++) {
                row.add(meaning(fields.get(i), cells.get(i)));
            }
            counts.merge(row, 1, Integer::sum);
        });
    }

    /** How the replica's rows differ from these, the source's. */
    Optional<String> difference(Rows replica) {
        if (counts.equals(replica.counts)) {
            return Optional.empty();
        }
        List<List<@Nullable Object>> missing = without(replica);
        List<List<@Nullable Object>> extra = replica.without(this);
        String summary = missing.size() + " source rows not in the replica, " + extra.size()
                + " replica rows not in the source; ";
        List<@Nullable Object> example = missing.isEmpty() ? extra.get(0) : missing.get(0);
        summary += "for example " + example.stream().map(Rows::brief).toList();
        if (missing.isEmpty() || extra.isEmpty()) {
            return Optional.of(summary);
        }
        List<@Nullable Object> nearest = Collections.min(
                extra, Comparator.comparingLong(row -> differing(example, row).count()));
        return Optional.of(summary
                + differing(example, nearest)
                        .mapToObj(i -> "; " + fields.get(i).name() + ": source " + brief(example.get(i)) + ", replica "
                                + brief(nearest.get(i)))
                        .collect(joining()));
    }

    private List<List<@Nullable Object>> without(Rows other) {
        List<List<@Nullable Object>> rest = new ArrayList<>();
        counts.forEach((row, count) ->
                rest.addAll(Collections.nCopies(Math.max(0, count - other.counts.getOrDefault(row, 0)), row)));
        return rest;
    }

    private static IntStream differing(List<@Nullable Object> one, List<@Nullable Object> other) {
        return IntStream.range(0, one.size()).filter(i -> !Objects.equals(one.get(i), other.get(i)));
    }

    private static @Nullable Object meaning(Field field, String cell) {
        try {
            return cell.equals("N") ? null : field.meaning().of(HexFormat.of().parseHex(cell, 1, cell.length()));
        } catch (Exception e) {
            return new Unreadable(cell);
        }
    }

    private static String brief(@Nullable Object value) {
        String text = value instanceof BigDecimal number ? number.toPlainString() : String.valueOf(value);
        return text.length() > LONGEST_VALUE_SHOWN ? text.substring(0, LONGEST_VALUE_SHOWN) + "..." : text;
    }
}
