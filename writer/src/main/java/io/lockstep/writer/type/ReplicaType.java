package io.lockstep.writer.type;

import io.lockstep.writer.sql.Sql;
import io.lockstep.writer.sql.SqlTokens;
import java.math.BigInteger;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A ClickHouse column type, parsed as far as its encoding needs. */
public sealed interface ReplicaType {
    Pattern INTEGER = Pattern.compile("(U?)Int(8|16|32|64|128|256)");

    record NullableType(ReplicaType inner) implements ReplicaType {}

    record IntType(int bits, boolean signed) implements ReplicaType {
        BigInteger min() {
            return signed ? BigInteger.ONE.shiftLeft(bits - 1).negate() : BigInteger.ZERO;
        }

        BigInteger max() {
            return BigInteger.ONE.shiftLeft(signed ? bits - 1 : bits).subtract(BigInteger.ONE);
        }

        boolean contains(IntType other) {
            return min().compareTo(other.min()) <= 0 && max().compareTo(other.max()) >= 0;
        }
    }

    record BoolType() implements ReplicaType {}

    record FloatType(int bits) implements ReplicaType {}

    record DecimalType(int precision, int scale) implements ReplicaType {
        @Override
        public int width() {
            return precision <= 9 ? 4 : precision <= 18 ? 8 : precision <= 38 ? 16 : 32;
        }

        boolean contains(DecimalType other) {
            return scale >= other.scale && precision - scale >= other.precision - other.scale;
        }
    }

    record StringType() implements ReplicaType {}

    record FixedStringType(int length) implements ReplicaType {}

    record EnumType(int bits, Map<String, Long> labels) implements ReplicaType {}

    /** {@code Date32} if wide, else {@code Date}. */
    record DateType(boolean wide) implements ReplicaType {}

    /** {@code DateTime64} if wide, else {@code DateTime}. An empty zone is the server's. */
    record DateTimeType(boolean wide, int precision, String zone) implements ReplicaType {}

    record UuidType() implements ReplicaType {}

    record ArrayType(ReplicaType element) implements ReplicaType {}

    /** One that Lockstep cannot write. */
    record UnsupportedType(String sql) implements ReplicaType {}

    /** The bytes that a value takes in RowBinary; for a string or an array, those of an empty one. */
    default int width() {
        if (this instanceof IntType integer) {
            return integer.bits / 8;
        } else if (this instanceof FloatType real) {
            return real.bits / 8;
        } else if (this instanceof EnumType enumType) {
            return enumType.bits / 8;
        } else if (this instanceof DateType day) {
            return day.wide ? 4 : 2;
        } else if (this instanceof DateTimeType moment) {
            return moment.wide ? 8 : 4;
        }
        return this instanceof FixedStringType fixed ? fixed.length : this instanceof UuidType ? 16 : 1;
    }

    default boolean nullable() {
        return this instanceof NullableType;
    }

    default ReplicaType bare() {
        return this instanceof NullableType orNull ? orNull.inner() : this;
    }

    static ReplicaType parse(String sql) {
        SqlTokens tokens = SqlTokens.of(sql);
        if (!tokens.textFrom(tokens.get(1).startsWith("(") ? 2 : 1).isEmpty()) {
            return new UnsupportedType(sql);
        }
        Matcher integer = INTEGER.matcher(tokens.get(0));
        if (integer.matches()) {
            return new IntType(
                    Integer.parseInt(integer.group(2)), integer.group(1).isEmpty());
        }
        try {
            return parse(tokens.get(0), tokens.arguments(), sql);
        } catch (NumberFormatException | IndexOutOfBoundsException malformed) {
            return new UnsupportedType(sql);
        }
    }

    private static ReplicaType parse(String name, List<String> args, String sql) {
        return switch (name) {
            case "Nullable" -> new NullableType(parse(args.get(0)));
            case "LowCardinality" -> parse(args.get(0));
            case "Array" -> new ArrayType(parse(args.get(0)));
            case "Bool" -> new BoolType();
            case "Float32" -> new FloatType(32);
            case "Float64" -> new FloatType(64);
            case "Decimal" -> new DecimalType(number(args, 0, 10), number(args, 1, 0));
            case "Decimal32" -> new DecimalType(9, number(args, 0, 0));
            case "Decimal64" -> new DecimalType(18, number(args, 0, 0));
            case "Decimal128" -> new DecimalType(38, number(args, 0, 0));
            case "Decimal256" -> new DecimalType(76, number(args, 0, 0));
            case "String" -> new StringType();
            case "FixedString" -> new FixedStringType(Integer.parseInt(args.get(0)));
            case "Enum8" -> new EnumType(8, labels(args));
            case "Enum16" -> new EnumType(16, labels(args));
            case "Date" -> new DateType(false);
            case "Date32" -> new DateType(true);
            case "DateTime" -> new DateTimeType(false, 0, zone(args));
            case "DateTime64" -> new DateTimeType(true, number(args, 0, 3), zone(args));
            case "UUID" -> new UuidType();
            default -> new UnsupportedType(sql);
        };
    }

    private static int number(List<String> arguments, int index, int absent) {
        return index < arguments.size() ? Integer.parseInt(arguments.get(index)) : absent;
    }

    private static String zone(List<String> arguments) {
        String last = arguments.isEmpty() ? "" : arguments.get(arguments.size() - 1);
        return last.startsWith("'") ? Sql.unquote(last) : "";
    }

    private static Map<String, Long> labels(List<String> members) {
        Map<String, Long> labels = new HashMap<>();
        for (String member : members) {
            List<String> sides = SqlTokens.of(member).split("=");
            labels.put(Sql.unquote(sides.get(0)), sides.size() > 1 ? Long.parseLong(sides.get(1)) : labels.size() + 1);
        }
        return labels;
    }
}
