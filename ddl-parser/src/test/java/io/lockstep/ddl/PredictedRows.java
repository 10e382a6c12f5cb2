package io.lockstep.ddl;

import io.lockstep.model.Change;
import io.lockstep.model.Column;
import io.lockstep.model.ColumnOrigin;
import io.lockstep.model.ColumnType;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The rows that a replica would hold if it trusted schema changes and copied nothing. An unpredicted value is absent. */
final class PredictedRows {
    private final Map<TableId, TableSchema> schemas = new HashMap<>();
    private final Map<TableId, List<Map<String, String>>> rows = new HashMap<>();

    void hold(TableSchema schema, List<Map<String, String>> held) {
        schemas.put(schema.id(), schema);
        rows.put(schema.id(), new ArrayList<>(held));
    }

    void forgetRows() {
        rows.clear();
    }

    Map<TableId, TableSchema> schemas() {
        return schemas;
    }

    void apply(SchemaChange change) {
        if (change instanceof SchemaChange.Create create) {
            hold(create.schema(), List.of());
            if (!create.empty()) {
                rows.remove(create.schema().id());
            }
        } else if (change instanceof SchemaChange.Drop drop) {
            schemas.remove(drop.table());
            rows.remove(drop.table());
        } else if (change instanceof SchemaChange.Rename rename) {
            schemas.put(rename.to(), schemas.remove(rename.from()).renamed(rename.to()));
            rows.put(rename.to(), rows.remove(rename.from()));
        } else if (change instanceof SchemaChange.Truncate truncate) {
            rows.put(truncate.table(), new ArrayList<>());
        } else if (change instanceof SchemaChange.DeleteRange range) {
            ColumnType type = schemas.get(range.table())
                    .column(range.column())
                    .orElseThrow()
                    .type();
            if (!rows.containsKey(range.table())
                    || rows.get(range.table()).stream()
                            .anyMatch(row -> row.get(range.column()).startsWith("odd"))) {
                // A range says nothing of dates that no calendar has: their table is copied again.
                rows.remove(range.table());
            } else {
                rows.get(range.table()).removeIf(row -> covers(range, type, row.get(range.column())));
            }
        } else if (change instanceof SchemaChange.Alter alter) {
            schemas.put(alter.schema().id(), alter.schema());
            rows.computeIfPresent(
                    alter.schema().id(),
                    (id, old) -> new ArrayList<>(
                            old.stream().map(row -> altered(row, alter)).toList()));
        } else {
            rows.remove(((Change.RequestBackfill) change).table());
        }
    }

    /** A predicted row that the source lacks, or the reverse; empty if all predictions hold. */
    List<String> contradictions(TableId table, List<Map<String, String>> actual) {
        List<Map<String, String>> predicted = rows.get(table);
        if (predicted == null) {
            return List.of();
        }
        List<Map<String, String>> unpredicted = new ArrayList<>();
        for (Map<String, String> row : actual) {
            Map<String, String> known = new TreeMap<>(row);
            predicted.stream().findFirst().ifPresent(first -> known.keySet().retainAll(first.keySet()));
            unpredicted.add(known);
        }
        List<Map<String, String>> wrong = new ArrayList<>(predicted);
        wrong.removeIf(unpredicted::remove);
        return Stream.concat(
                        wrong.stream().limit(2).map(row -> "predicted " + new TreeMap<>(row)),
                        unpredicted.stream().limit(2).map(row -> "MySQL has " + row))
                .toList();
    }

    /** Equal for equal values of types that one can be widened to. */
    static String canonical(ColumnType type, Object value) {
        if (value instanceof byte[] bytes) {
            return HexFormat.of().withUpperCase().formatHex(bytes);
        }
        if (value instanceof Long number && type instanceof ColumnType.Int integer && !integer.signed()) {
            return Long.toUnsignedString(number);
        }
        if (value instanceof BigDecimal number) {
            return number.stripTrailingZeros().toPlainString();
        }
        return String.valueOf(value instanceof Float number ? (Object) number.doubleValue() : value);
    }

    private static Map<String, String> altered(Map<String, String> old, SchemaChange.Alter alter) {
        Map<String, String> row = new TreeMap<>();
        for (int i = 0; i < alter.origins().size(); i++) {
            Column column = alter.schema().columns().get(i);
            if (alter.origins().get(i) instanceof ColumnOrigin.Kept kept) {
                row.put(column.name(), old.get(kept.name()));
            } else if (alter.origins().get(i) instanceof ColumnOrigin.Filled filled) {
                row.put(column.name(), canonical(column.type(), filled.value()));
            }
        }
        return row;
    }

    private static boolean covers(SchemaChange.DeleteRange range, ColumnType type, String value) {
        if (value.equals("null")) {
            return range.from() == null;
        }
        BigDecimal number = new BigDecimal(value);
        return (range.from() == null || number.compareTo(new BigDecimal(canonical(type, range.from()))) >= 0)
                && (range.until() == null || number.compareTo(new BigDecimal(canonical(type, range.until()))) < 0);
    }
}
