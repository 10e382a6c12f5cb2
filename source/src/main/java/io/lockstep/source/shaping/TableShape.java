package io.lockstep.source.shaping;

import io.lockstep.config.filter.TableFilter;
import io.lockstep.config.shaping.ShapingRules;
import io.lockstep.model.Column;
import io.lockstep.model.Row;
import io.lockstep.model.Shaping;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How one version of a source table is shaped: its filter, its masks, and the columns that only the filter reads. */
final class TableShape {
    private final TableSchema source;
    private final int[] shown;
    private final int[] key;
    private final @Nullable ColumnMask[] masks;
    private final @Nullable RowFilter filter;
    private final TableSchema schema;
    private final Lineage lineage;
    private final @Nullable String problem;
    private final boolean sameRows;

    /** @param known by the columns' present names */
    TableShape(TableSchema source, Lineage known, ShapingRules rules, TableFilter replicated) {
        TableId id = source.id();
        this.source = source;
        List<Column> columns = source.columns().stream()
                .filter(column -> replicated.includes(id, column.name()))
                .toList();
        List<String> names = columns.stream().map(Column::name).toList();
        this.shown = source.indexes(names);
        this.key = source.indexes(source.key());
        this.masks = new ColumnMask[source.columns().size()];

        Map<String, Lineage.ColumnName> maskedAs = new HashMap<>();
        Map<String, String> descriptions = new HashMap<>();
        for (int index : rules.masks().isEmpty() ? new int[0] : shown) {
            Column column = source.columns().get(index);
            Stream.concat(
                            known.names(id).map(name -> new Lineage.ColumnName(name, column.name())),
                            Stream.ofNullable(known.maskedAs().get(column.name())))
                    .filter(name -> name.mask(rules).isPresent())
                    .min(Comparator.comparing(
                            name -> rules.masks().indexOf(name.mask(rules).orElseThrow())))
                    .ifPresent(name -> {
                        ColumnMask mask = new ColumnMask(name.mask(rules).orElseThrow(), column);
                        masks[index] = mask;
                        maskedAs.put(column.name(), name);
                        descriptions.put(column.name(), mask.description());
                    });
        }

        Optional<TableId> filteredAs = Stream.concat(Stream.of(id), Stream.ofNullable(known.filteredAs()))
                .filter(name -> rules.condition(name).isPresent())
                .findFirst();
        this.filter = filteredAs
                .flatMap(rules::condition)
                .map(condition -> new RowFilter(condition, source, known.bindings()))
                .orElse(null);

        Shaping shaping = new Shaping(
                filter == null ? "" : filter.digest(),
                descriptions,
                rules.named().test(id));
        this.schema = new TableSchema(
                id,
                columns.stream().map(column -> column.with(null)).toList(),
                names.containsAll(source.key()) ? source.key() : List.of(),
                List.of(),
                shaping);
        this.lineage = new Lineage(
                id,
                known.names(id).skip(1).toList(),
                filteredAs.orElse(null),
                filter == null ? Map.of() : filter.bindings(),
                maskedAs,
                source.names(),
                shaping);
        this.sameRows = descriptions.isEmpty() && shown.length == masks.length;
        this.problem = filteredAs.filter(rules::hasRivalConditions).isPresent()
                ? unusableCondition("is set by several keys, of which none is more specific than the others.")
                : findProblem();
    }

    private @Nullable String findProblem() {
        for (int index : shown) {
            ColumnMask mask = masks[index];
            String column = source.columns().get(index).name();
            String subject = "The mask on column " + column + " of " + source.id();
            if (mask != null && !mask.suitsType()) {
                return subject
                        + " would hide nothing, since the column holds no text. Put it in column.exclude.list instead.";
            } else if (mask != null && schema.key().contains(column) && !mask.keepsValuesApart()) {
                return subject
                        + " would make two keys one. Hash the column if it holds 20 characters or more, or else exclude it.";
            }
        }
        return filter().flatMap(RowFilter::problem)
                .map(why -> unusableCondition(why + "."))
                .orElse(null);
    }

    String unusableCondition(String why) {
        return "The condition on " + source.id() + " " + why + " Correct the table's where key, and restart.";
    }

    /** As the source delivers it. */
    TableSchema source() {
        return source;
    }

    /** As the replica has it, without foreign keys: those depend on other tables. */
    TableSchema schema() {
        return schema;
    }

    Lineage lineage() {
        return lineage;
    }

    Optional<RowFilter> filter() {
        return Optional.ofNullable(filter);
    }

    /** Why none of its rows may be replicated, with the fix. */
    Optional<String> problem() {
        return Optional.ofNullable(problem);
    }

    /** A table of which no column is replicated has no replica. */
    boolean visible() {
        return shown.length > 0;
    }

    /** Whether its rows pass as they are. */
    boolean plain() {
        return sameRows && filter == null && visible();
    }

    boolean masksAny(List<String> columns) {
        return schema.shaping().masksAny(columns);
    }

    /** Whether the replica shows each change of these columns. */
    boolean showsChangesOf(List<String> columns) {
        return schema.names().containsAll(columns)
                && IntStream.of(source.indexes(columns))
                        .mapToObj(index -> masks[index])
                        .allMatch(mask -> mask == null || mask.keepsValuesApart());
    }

    Row apply(Row row) {
        if (sameRows) {
            return row;
        }
        @Nullable Object[] values = new Object[shown.length];
        for (int i = 0; i < values.length; i++) {
            ColumnMask mask = masks[shown[i]];
            values[i] = mask == null ? row.get(shown[i]) : mask.apply(row.get(shown[i]));
        }
        return new Row(values);
    }

    /** The same, but a value that {@code other} has too is taken from its result, since a hash is costly. */
    Row applyLike(Row row, Row other, Row result) {
        if (sameRows) {
            return row;
        }
        @Nullable Object[] values = new Object[shown.length];
        for (int i = 0; i < values.length; i++) {
            Object value = row.get(shown[i]);
            boolean known = masks[shown[i]] != null && Row.same(value, other.get(shown[i]));
            values[i] = known ? result.get(i) : applyTo(shown[i], value);
        }
        return new Row(values);
    }

    /** Masks the values of the key's columns alone. */
    Row applyToKey(Row values) {
        @Nullable Object[] masked = new Object[key.length];
        for (int i = 0; i < key.length; i++) {
            masked[i] = applyTo(key[i], values.get(i));
        }
        return new Row(masked);
    }

    @Nullable
    Object applyTo(int index, @Nullable Object value) {
        ColumnMask mask = masks[index];
        return mask == null ? value : mask.apply(value);
    }

    Row keyOf(Row row) {
        return row.project(key);
    }

    /** The source's row with none of its values but the key. */
    Row keyOnly(Row row) {
        return row.project(key).widen(key, masks.length);
    }
}
