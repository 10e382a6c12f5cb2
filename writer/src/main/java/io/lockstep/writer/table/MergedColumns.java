package io.lockstep.writer.table;

import static java.util.stream.Collectors.joining;

import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.client.StatementRejected;
import io.lockstep.writer.sql.Sql;
import io.lockstep.writer.type.ReplicaColumn;
import io.lockstep.writer.type.ReplicaType;
import io.lockstep.writer.type.TypeMapping;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The columns of a merged table: every column of any shard, in a type that holds the values of all. */
record MergedColumns(ClickHouse clickHouse) {
    private static final int MOST_DECIMAL_DIGITS = 76;

    List<ReplicaColumn> of(Map<String, List<ReplicaColumn>> shards) {
        Map<String, List<ReplicaColumn>> byName = new LinkedHashMap<>();
        shards.values().stream().flatMap(List::stream).forEach(column -> byName.computeIfAbsent(
                        column.name(), none -> new ArrayList<>())
                .add(column));
        return byName.values().stream()
                .map(versions -> {
                    String type = commonType(versions.stream()
                            .map(ReplicaColumn::type)
                            .distinct()
                            .sorted()
                            .toList());
                    boolean nullable = versions.size() < shards.size()
                            || versions.stream()
                                    .anyMatch(column -> column.parsed().nullable());
                    return versions.get(0).typed(nullable ? TypeMapping.orNull(type) : type);
                })
                .toList();
    }

    /** Text holds the values of types that no other does. */
    private String commonType(List<String> types) {
        if (types.size() == 1) {
            return types.get(0);
        }
        List<ReplicaType> bare =
                types.stream().map(type -> ReplicaType.parse(type).bare()).toList();
        if (bare.stream().anyMatch(ReplicaType.DecimalType.class::isInstance)) {
            return commonDecimal(bare);
        }
        String values = types.stream()
                .map(type -> "defaultValueOfTypeName(" + Sql.literal(type) + ")")
                .collect(joining(", "));
        try {
            String array = clickHouse.value("SELECT toTypeName([" + values + "])");
            return array.matches(".*(Variant|Dynamic).*")
                    ? widest(types)
                    : array.substring("Array(".length(), array.length() - 1);
        } catch (StatementRejected none) {
            return widest(types);
        }
    }

    /** ClickHouse's choice takes the greatest scale, and leaves too few digits before the point. */
    private static String commonDecimal(List<ReplicaType> types) {
        int whole = 0;
        int scale = 0;
        for (ReplicaType type : types) {
            if (type instanceof ReplicaType.DecimalType decimal) {
                whole = Math.max(whole, decimal.precision() - decimal.scale());
                scale = Math.max(scale, decimal.scale());
            } else if (type instanceof ReplicaType.IntType integer) {
                whole = Math.max(whole, (int) Math.ceil(integer.bits() * Math.log10(2)));
            } else {
                return "String";
            }
        }
        return whole + scale <= MOST_DECIMAL_DIGITS ? "Decimal(" + (whole + scale) + ", " + scale + ")" : "String";
    }

    /** ClickHouse finds no common type for UInt64 and a signed integer. */
    private static String widest(List<String> types) {
        return types.stream().allMatch(type -> type.matches("(Nullable\\()?U?Int(8|16|32|64)\\)?"))
                ? "Int128"
                : "String";
    }
}
