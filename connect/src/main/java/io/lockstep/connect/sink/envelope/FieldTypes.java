package io.lockstep.connect.sink.envelope;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.lockstep.model.ColumnType;
import io.lockstep.model.ValueText;
import io.lockstep.model.Verbatim;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Function;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/** Maps the schema of a field to the column type that the daemon gives the same column, as far as the schema tells. */
final class FieldTypes {
    private static final int MAX_DIGITS = 76;
    private static final ObjectMapper JSON = new ObjectMapper();

    private FieldTypes() {}

    static FieldType of(DebeziumConnector connector, Schema schema) {
        DeclaredType declared = DeclaredType.of(connector, schema);
        String name = requireNonNullElse(schema.name(), "");
        return switch (name) {
            case "org.apache.kafka.connect.data.Decimal" -> decimal(schema, declared);
            case "io.debezium.data.VariableScaleDecimal" -> FieldType.text(value -> variableScale((Struct) value));
            case "io.debezium.data.Bits" ->
                bits(declared, Integer.parseInt(DeclaredType.parameter(schema, "length", "64")));
            case "io.debezium.data.Enum" ->
                new FieldType(new ColumnType.Label(), value -> ((String) value).getBytes(UTF_8));
            case "io.debezium.data.Uuid" ->
                new FieldType(new ColumnType.Uuid(), value -> UUID.fromString((String) value));
            case "io.debezium.data.Json" ->
                FieldType.text(value -> declared.mysql() ? spaced((String) value) : (String) value);
            // Debezium reads the binlog's year 0000 as 1900, which the type does not have.
            case "io.debezium.time.Year" ->
                new FieldType(
                        new ColumnType.Int(16, false), value -> value.equals(1900) ? 0L : ((Number) value).longValue());
            default -> TemporalFields.of(name, declared).orElseGet(() -> plain(schema, declared));
        };
    }

    private static FieldType plain(Schema schema, DeclaredType declared) {
        return switch (schema.type()) {
            case INT8 -> integer(8, declared);
            case INT16 -> integer(16, declared);
            case INT32 -> integer(32, declared);
            case INT64 -> integer(64, declared);
            case FLOAT32 -> new FieldType(new ColumnType.Real(32), value -> value);
            case FLOAT64 ->
                declared.mysql() && declared.name().startsWith("FLOAT") && declared.length() <= 24
                        ? new FieldType(new ColumnType.Real(32), value -> ((Number) value).floatValue())
                        : new FieldType(new ColumnType.Real(64), value -> value);
            case BOOLEAN -> bool(declared);
            case STRING ->
                declared.name().matches("(DECIMAL|NUMERIC)\\b.*")
                        ? decimalText(declared)
                        : FieldType.text(String.class::cast);
            case BYTES -> new FieldType(new ColumnType.Bytes(), Structs::bytes);
            case ARRAY -> {
                FieldType element = of(declared.connector(), schema.valueSchema());
                yield new FieldType(new ColumnType.Array(element.type()), value -> ((List<?>) value)
                        .stream().map(element::read).toList());
            }
            case STRUCT, MAP -> composite(schema, declared);
        };
    }

    /** Debezium has no unsigned or 8-bit integers, and sends the next larger type. */
    private static FieldType integer(int bits, DeclaredType declared) {
        if (!declared.mysql()) {
            return declared.name().equals("OID") ? integer(32, false) : integer(bits, true);
        }
        boolean signed =
                !declared.name().contains("UNSIGNED") && !declared.name().contains("ZEROFILL");
        return switch (declared.name().split(" ", 2)[0]) {
            case "TINYINT", "BOOL", "BOOLEAN" -> integer(8, signed);
            case "SMALLINT" -> integer(16, signed);
            case "MEDIUMINT", "INT", "INTEGER" -> integer(32, signed);
            case "BIGINT" -> integer(64, signed);
            case "SERIAL" -> integer(64, false);
            default -> integer(bits, true);
        };
    }

    private static FieldType integer(int bits, boolean signed) {
        return new FieldType(new ColumnType.Int(bits, signed), value -> ((Number) value).longValue());
    }

    private static FieldType bool(DeclaredType declared) {
        if (declared.mysql()) {
            boolean signed = declared.name().startsWith("BOOL");
            return new FieldType(new ColumnType.Int(8, signed), value -> (Boolean) value ? 1L : 0L);
        }
        return declared.postgres() && declared.name().endsWith("BIT")
                ? FieldType.text(value -> (Boolean) value ? "1" : "0")
                : new FieldType(new ColumnType.Bool(), value -> value);
    }

    /** The bytes are little-endian. */
    private static FieldType bits(DeclaredType declared, int length) {
        Function<Object, BigInteger> number = value -> {
            byte[] bytes = Structs.bytes(value);
            byte[] reversed = new byte[bytes.length];
            for (int i = 0; i < bytes.length; i++) {
                reversed[bytes.length - 1 - i] = bytes[i];
            }
            return new BigInteger(1, reversed);
        };
        if (declared.mysql()) {
            int bits = length <= 8 ? 8 : Integer.highestOneBit(length - 1) * 2;
            return new FieldType(new ColumnType.Int(bits, false), number.andThen(BigInteger::longValue));
        }
        int width = length == Integer.MAX_VALUE || declared.name().equals("VARBIT") ? 0 : length;
        return FieldType.text(value -> {
            String digits = number.apply(value).toString(2);
            return "0".repeat(Math.max(0, width - digits.length())) + digits;
        });
    }

    /** Only BIGINT UNSIGNED and money come with no precision. */
    private static FieldType decimal(Schema schema, DeclaredType declared) {
        int scale = Integer.parseInt(DeclaredType.parameter(schema, "scale", "0"));
        int precision = Integer.parseInt(DeclaredType.parameter(schema, "connect.decimal.precision", "0"));
        if (precision == 0 && scale == 0 && declared.mysql()) {
            return new FieldType(new ColumnType.Int(64, false), value -> {
                BigInteger number = ((BigDecimal) value).toBigIntegerExact();
                // A converter may have dropped the precision of a DECIMAL.
                return number.signum() >= 0 && number.bitLength() <= 64
                        ? (Object) number.longValue()
                        : new Verbatim(number.toString(), null);
            });
        }
        return decimal(precision == 0 ? declared.postgres() ? 19 : 38 : precision, scale, BigDecimal.class::cast);
    }

    /** PostgreSQL's scale may be above the precision, or negative. Debezium gives its 11 bits with no sign. */
    private static FieldType decimal(int precision, int given, Function<Object, BigDecimal> number) {
        int scale = given >= 1024 ? given - 2048 : given;
        int digits = Math.max(precision - Math.min(0, scale), scale);
        int places = Math.max(0, scale);
        return digits > MAX_DIGITS
                ? FieldType.text(number.andThen(BigDecimal::toPlainString))
                : new FieldType(
                        new ColumnType.Decimal(digits, places),
                        number.andThen(exact -> exact.setScale(places, RoundingMode.UNNECESSARY)));
    }

    /** With {@code decimal.handling.mode=string}. */
    private static FieldType decimalText(DeclaredType declared) {
        FieldType number = declared.length() <= 0 || declared.length() > MAX_DIGITS
                ? FieldType.text(String.class::cast)
                : decimal(declared.length(), Math.max(0, declared.scale()), value -> new BigDecimal((String) value));
        Map<String, String> special =
                Map.of("NAN", "NaN", "POSITIVE_INFINITY", "Infinity", "NEGATIVE_INFINITY", "-Infinity");
        return new FieldType(number.type(), value -> {
            String text = special.get((String) value);
            return text == null ? number.values().apply(value) : ValueText.parse(number.type(), text.getBytes(UTF_8));
        });
    }

    private static String variableScale(Struct decimal) {
        return new BigDecimal(new BigInteger(Structs.bytes(decimal.get("value"))), decimal.getInt32("scale"))
                .toPlainString();
    }

    private static FieldType composite(Schema schema, DeclaredType declared) {
        if (schema.type() == Schema.Type.STRUCT && declared.postgres() && schema.field("x") != null) {
            return FieldType.text(
                    value -> "(" + coordinate((Struct) value, "x") + "," + coordinate((Struct) value, "y") + ")");
        }
        return schema.type() == Schema.Type.STRUCT && schema.field("wkb") != null
                ? new FieldType(new ColumnType.Bytes(), value -> Structs.bytes(((Struct) value).get("wkb")))
                : FieldType.text(value -> JSON.valueToTree(tree(value)).toString());
    }

    private static String coordinate(Struct point, String axis) {
        return Structs.text(point, axis).replaceFirst("\\.0$", "");
    }

    private static @Nullable Object tree(@Nullable Object value) {
        Map<String, @Nullable Object> members = new LinkedHashMap<>();
        if (value instanceof Struct struct) {
            struct.schema().fields().forEach(field -> members.put(field.name(), tree(Structs.get(struct, field))));
        } else if (value instanceof Map<?, ?> map) {
            new TreeMap<>(map).forEach((key, member) -> members.put(key.toString(), tree(member)));
        } else {
            return value instanceof List<?> list
                    ? list.stream().map(FieldTypes::tree).toList()
                    : value;
        }
        return members;
    }

    /** MySQL prints a space after each comma and colon. Debezium keeps those in a snapshot, but not in the stream. */
    private static String spaced(String json) {
        StringBuilder text = new StringBuilder(json.length() + json.length() / 8);
        boolean quoted = false;
        boolean escaped = false;
        for (int i = 0; i < json.length(); i++) {
            char c = json.charAt(i);
            quoted ^= c == '"' && !escaped;
            escaped = c == '\\' && !escaped;
            if (quoted || c != ' ') {
                text.append(c);
            }
            if (!quoted && (c == ',' || c == ':')) {
                text.append(' ');
            }
        }
        return text.toString();
    }
}
