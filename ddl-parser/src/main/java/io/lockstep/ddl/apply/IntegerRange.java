package io.lockstep.ddl.apply;

import io.lockstep.ddl.schema.MySqlColumn;
import java.math.BigInteger;
import java.util.Map;

/** The values of an integer or BIT column, both ends included. */
record IntegerRange(BigInteger min, BigInteger max) {
    private static final Map<String, Integer> BITS =
            Map.of("tinyint", 8, "smallint", 16, "mediumint", 24, "int", 32, "bigint", 64);

    static boolean isInteger(MySqlColumn column) {
        return BITS.containsKey(column.dataType());
    }

    static IntegerRange of(MySqlColumn column) {
        BigInteger count = BigInteger.ONE.shiftLeft(BITS.getOrDefault(column.dataType(), column.length()));
        BigInteger min = column.unsigned() || !isInteger(column)
                ? BigInteger.ZERO
                : count.shiftRight(1).negate();
        return new IntegerRange(min, min.add(count).subtract(BigInteger.ONE));
    }

    boolean holds(BigInteger value) {
        return min.compareTo(value) <= 0 && value.compareTo(max) <= 0;
    }

    boolean holds(IntegerRange other) {
        return holds(other.min) && holds(other.max);
    }
}
