package io.lockstep.connect.sink.table;

import static io.lockstep.writer.sql.Sql.literal;
import static io.lockstep.writer.sql.Sql.quote;

import io.lockstep.model.ColumnType;
import io.lockstep.writer.sql.SqlTokens;
import io.lockstep.writer.type.ReplicaColumn;
import io.lockstep.writer.type.ReplicaType;
import io.lockstep.writer.type.TypeMapping;
import java.math.BigInteger;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds a ClickHouse type for the values of two. Tasks meet schemas in any order, so a column never gets narrower. */
final class WiderTypes {
    private static final int MAX_DIGITS = 76;
    private static final ColumnType ANY = new ColumnType.Date(false);

    private WiderTypes() {}

    static String of(String one, String other) {
        ReplicaType a = ReplicaType.parse(one);
        ReplicaType b = ReplicaType.parse(other);
        String wider = holds(a, b) ? one : holds(b, a) ? other : common(a.bare(), b.bare(), one, other);
        return a.nullable() || b.nullable() ? TypeMapping.orNull(wider) : wider;
    }

    /** Whether ClickHouse's ALTER turns the one into the other with no loss. */
    static boolean convertsInPlace(String from, String to) {
        return TypeMapping.convertsExactly(ReplicaType.parse(from), ReplicaType.parse(to), ANY);
    }

    /** SQL for a column's values in a wider type. ClickHouse's own text for a decimal lacks its trailing zeros. */
    static String converted(ReplicaColumn column, String type) {
        if (!(ReplicaType.parse(type).bare() instanceof ReplicaType.StringType)) {
            return quote(column.name());
        } else if (column.parsed().bare() instanceof ReplicaType.DecimalType decimal) {
            return "toDecimalString(" + quote(column.name()) + ", " + decimal.scale() + ")";
        }
        return column.parsed() instanceof ReplicaType.ArrayType
                ? "toJSONString(" + quote(column.name()) + ")"
                : quote(column.name());
    }

    /** The same for a date whose infinity is stored as the last day of Date32, and must move to the new type's end. */
    static String withInfinity(ReplicaColumn column, String type) {
        ReplicaType to = ReplicaType.parse(type).bare();
        boolean text = to instanceof ReplicaType.StringType;
        if (!(column.parsed().bare() instanceof ReplicaType.DateType)
                || !(text || to.equals(ReplicaType.parse(TypeMapping.WIDE_DATE)))) {
            return converted(column, type);
        }
        String name = quote(column.name());
        return "if(" + name + " = '2299-12-31', CAST(" + literal(text ? "infinity" : "9999-12-31 23:59:59") + ", "
                + literal(type) + "), CAST(" + name + ", " + literal(type) + "))";
    }

    private static boolean holds(ReplicaType wide, ReplicaType narrow) {
        return wide.bare() instanceof ReplicaType.StringType
                || TypeMapping.convertsExactly(narrow.bare(), wide.bare(), ANY)
                || (wide.bare() instanceof ReplicaType.DateTimeType moment
                        && moment.wide()
                        && narrow.bare() instanceof ReplicaType.DateType);
    }

    private static String common(ReplicaType a, ReplicaType b, String one, String other) {
        if (a instanceof ReplicaType.ArrayType && b instanceof ReplicaType.ArrayType) {
            return "Array("
                    + of(
                            SqlTokens.of(one).arguments().get(0),
                            SqlTokens.of(other).arguments().get(0)) + ")";
        } else if (a instanceof ReplicaType.DateTimeType x && b instanceof ReplicaType.DateTimeType y) {
            return "DateTime64(" + Math.max(x.precision(), y.precision())
                    + (x.zone().isEmpty() ? "" : ", " + literal(x.zone())) + ")";
        } else if (a instanceof ReplicaType.IntType x && b instanceof ReplicaType.IntType y) {
            int bits = 2 * (x.signed() ? y : x).bits();
            return bits > 256 ? "String" : "Int" + bits;
        } else if (Stream.of(a, b)
                .allMatch(type -> type instanceof ReplicaType.FloatType
                        || (type instanceof ReplicaType.IntType integer && integer.bits() <= 32))) {
            return "Float64";
        }
        ReplicaType.DecimalType x = asDecimal(a);
        ReplicaType.DecimalType y = asDecimal(b);
        if (x == null || y == null) {
            return "String";
        }
        int scale = Math.max(x.scale(), y.scale());
        int digits = scale + Math.max(x.precision() - x.scale(), y.precision() - y.scale());
        return digits > MAX_DIGITS ? "String" : "Decimal(" + digits + ", " + scale + ")";
    }

    private static ReplicaType.@Nullable DecimalType asDecimal(ReplicaType type) {
        if (type instanceof ReplicaType.IntType integer) {
            return new ReplicaType.DecimalType(
                    BigInteger.ONE.shiftLeft(integer.bits()).toString().length(), 0);
        }
        return type instanceof ReplicaType.DecimalType decimal ? decimal : null;
    }
}
