package io.lockstep.writer.type;

import io.lockstep.writer.sql.Sql;
import java.math.BigInteger;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A ClickHouse column type, as far as its encoding goes. */
public sealed interface ReplicaType {
    Pattern INTEGER = Pattern.compile("(U?)Int(8|16|32|64|128|256)");

    record OrNull(ReplicaType inner) implements ReplicaType {}

    record Int(int bits, boolean signed) implements ReplicaType {
        BigInteger min() {
            return signed ? BigInteger.ONE.shiftLeft(bits - 1).negate() : BigInteger.ZERO;
        }

        BigInteger max() {
            return BigInteger.ONE.shiftLeft(signed ? bits - 1 : bits).subtract(BigInteger.ONE);
        }

        boolean contains(Int other) {
            return min().compareTo(other.min()) <= 0 && max().compareTo(other.max()) >= 0;
        }
    }

    record Bool() implements ReplicaType {}

    record Real(int bits) implements ReplicaType {}

    record Decimal(int precision, int scale) implements ReplicaType {
        int width() {
            return precision <= 9 ? 4 : precision <= 18 ? 8 : precision <= 38 ? 16 : 32;
        }

        boolean contains(Decimal other) {
            return scale >= other.scale && precision - scale >= other.precision - other.scale;
        }
    }

    record Text() implements ReplicaType {}

    record FixedText(int length) implements ReplicaType {}

    record Choice(int bits, Map<String, Long> labels) implements ReplicaType {}

    /** {@code Date32} if wide, else {@code Date}. */
    record Day(boolean wide) implements ReplicaType {}

    /** {@code DateTime64} if wide, else {@code DateTime}. An empty zone is the server's. */
    record Moment(boolean wide, int precision, String zone) implements ReplicaType {}

    record Uuid() implements ReplicaType {}

    record Array(ReplicaType element) implements ReplicaType {}

    /** One that Lockstep cannot write. */
    record Other(String sql) implements ReplicaType {}

    default boolean nullable() {
        return this instanceof OrNull;
    }

    default ReplicaType bare() {
        return this instanceof OrNull orNull ? orNull.inner() : this;
    }

    static ReplicaType parse(String sql) {
        String name = sql.split("\\(", 2)[0].strip();
        Matcher integer = INTEGER.matcher(name);
        if (integer.matches()) {
            return new Int(Integer.parseInt(integer.group(2)), integer.group(1).isEmpty());
        }
        try {
            return parse(name, Sql.arguments(sql.strip())).orElse(new Other(sql));
        } catch (NumberFormatException | IndexOutOfBoundsException malformed) {
            return new Other(sql);
        }
    }

    private static Optional<ReplicaType> parse(String name, List<String> of) {
        return Optional.ofNullable(
                switch (name) {
                    case "Nullable" -> new OrNull(parse(of.get(0)));
                    case "LowCardinality" -> parse(of.get(0));
                    case "Array" -> new Array(parse(of.get(0)));
                    case "Bool" -> new Bool();
                    case "Float32" -> new Real(32);
                    case "Float64" -> new Real(64);
                    case "Decimal" -> new Decimal(number(of, 0, 10), number(of, 1, 0));
                    case "Decimal32" -> new Decimal(9, number(of, 0, 0));
                    case "Decimal64" -> new Decimal(18, number(of, 0, 0));
                    case "Decimal128" -> new Decimal(38, number(of, 0, 0));
                    case "Decimal256" -> new Decimal(76, number(of, 0, 0));
                    case "String" -> new Text();
                    case "FixedString" -> new FixedText(Integer.parseInt(of.get(0)));
                    case "Enum8" -> new Choice(8, labels(of));
                    case "Enum16" -> new Choice(16, labels(of));
                    case "Date" -> new Day(false);
                    case "Date32" -> new Day(true);
                    case "DateTime" -> new Moment(false, 0, zone(of));
                    case "DateTime64" -> new Moment(true, number(of, 0, 3), zone(of));
                    case "UUID" -> new Uuid();
                    default -> null;
                });
    }

    private static int number(List<String> arguments, int index, int absent) {
        return index < arguments.size() ? Integer.parseInt(arguments.get(index)) : absent;
    }

    private static String zone(List<String> arguments) {
        return arguments.stream()
                .filter(argument -> argument.startsWith("'"))
                .map(Sql::unquote)
                .findFirst()
                .orElse("");
    }

    private static Map<String, Long> labels(List<String> members) {
        Map<String, Long> labels = new HashMap<>();
        for (String member : members) {
            List<String> sides = Sql.split(member, '=');
            labels.put(Sql.unquote(sides.get(0)), sides.size() > 1 ? Long.parseLong(sides.get(1)) : labels.size() + 1);
        }
        return labels;
    }
}
