package io.lockstep.source.mysql.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lockstep.ddl.schema.MySqlColumn;
import io.lockstep.source.mysql.connection.ByteCursor;
import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Decodes the values in rows events, to the same values that {@link MySqlTextValues} gives for a read. */
public final class BinlogValues {
    /** Stands for a value that the binlog does not hold. */
    public static final Object UNKNOWN = new Object();

    private static final int FIRST_YEAR = 1900;
    private static final int FRACTION_BITS = 24;
    private static final long[] MICROS_PER_UNIT = {0, 10_000, 100, 1};
    private static final Set<String> WIDER_THAN_UTF8MB3 =
            Set.of("utf8mb4", "utf16", "utf16le", "utf32", "gb18030", "binary");

    private BinlogValues() {}

    /** Reads the value that comes next in a row. */
    public interface FieldDecoder {
        @Nullable
        Object read(ByteCursor row);
    }

    /** The field must match the column. */
    public static FieldDecoder decoder(
            BinlogField field, MySqlColumn column, Function<MySqlColumn, UnaryOperator<byte[]>> toUtf8) {
        int size = field.size();
        int scale = field.scale();
        return switch (field.kind()) {
            case INTEGER -> column.unsigned() ? row -> row.little(size) : row -> row.signed(size);
            case YEAR -> column.length() == 2 ? row -> (long) row.u8() % 100 : BinlogValues::year;
            case REAL ->
                size == Float.BYTES
                        ? row -> Float.intBitsToFloat((int) row.little(Float.BYTES))
                        : row -> Double.longBitsToDouble(row.little(Double.BYTES));
            case DECIMAL -> row -> BinaryDecimal.read(row, size, scale);
            case BIT -> row -> row.big(size);
            case DATE -> row -> date((int) row.little(size));
            case TIME -> row -> Temporals.timeText(time(row, size - 3), scale).getBytes(UTF_8);
            case DATETIME -> row -> dateTime(row.big(5) - (1L << 39), fraction(row, size - 5), scale);
            case TIMESTAMP -> row -> timestamp(row.big(4), fraction(row, size - 4));
            case ENUM -> enumeration(size, labels(column));
            case SET -> set(size, labels(column));
            case JSON -> row -> BinaryJson.text(row.slice(field.length(row)));
            case GEOMETRY -> row -> Spatial.wkb(row.take(field.length(row)));
            case CHAR, VARCHAR, BLOB, VECTOR -> string(field, column, toUtf8.apply(column));
        };
    }

    /** The log leaves out the padding of CHAR and BINARY; a read, only that of CHAR. */
    private static FieldDecoder string(BinlogField field, MySqlColumn column, UnaryOperator<byte[]> toUtf8) {
        if (field.compressed()) {
            return row -> toUtf8.apply(MariaDbValues.inflate(row.slice(field.length(row))));
        }
        return switch (column.dataType()) {
            case "binary" -> row -> padded(field, row);
            case "uuid" -> row -> MariaDbValues.uuid(padded(field, row));
            case "inet4", "inet6" -> row -> MariaDbValues.address(padded(field, row));
            default -> row -> toUtf8.apply(row.take(field.length(row)));
        };
    }

    private static byte[] padded(BinlogField field, ByteCursor row) {
        return Arrays.copyOf(row.take(field.length(row)), field.size());
    }

    private static Object year(ByteCursor row) {
        long since = row.u8();
        return since == 0 ? 0 : FIRST_YEAR + since;
    }

    private static @Nullable Object date(int packed) {
        int month = packed >> 5 & 15;
        ByteCursor.require(month <= 12 && packed >> 9 <= 9999, "an impossible date");
        return Temporals.date(packed >> 9, month, packed & 31);
    }

    private static long fraction(ByteCursor row, int bytes) {
        long micros = row.big(bytes) * MICROS_PER_UNIT[bytes];
        ByteCursor.require(micros < Temporals.MICROS_PER_SECOND, "an impossible fraction of a second");
        return micros;
    }

    private static @Nullable Object dateTime(long packed, long fraction, int scale) {
        int months = (int) (packed >> 22);
        ByteCursor.require(packed >= 0 && months / 13 <= 9999, "an impossible date");
        return Temporals.dateTime(
                months / 13, months % 13, (int) (packed >> 17 & 31), clock(packed & 0x1_FFFF, fraction), scale);
    }

    private static @Nullable Object timestamp(long seconds, long fraction) {
        return seconds == 0 && fraction == 0 ? null : seconds * Temporals.MICROS_PER_SECOND + fraction;
    }

    /** The clock and the fraction are one signed number, stored with an offset. */
    private static long time(ByteCursor row, int fractionBytes) {
        int fractionBits = Byte.SIZE * fractionBytes;
        long signed = row.big(3 + fractionBytes) - (1L << (FRACTION_BITS - 1 + fractionBits));
        long size = Math.abs(signed);
        long fraction = (size & ((1L << fractionBits) - 1)) * MICROS_PER_UNIT[fractionBytes];
        return Long.signum(signed) * clock(size >> fractionBits, fraction);
    }

    /** Microseconds, from hours above six bits each of minutes and seconds. */
    static long clock(long packed, long fraction) {
        return Temporals.micros(packed >> 12, packed >> 6 & 63, packed & 63, fraction);
    }

    /** The catalog prints a question mark for a character beyond utf8mb3, so a label that has one is not known. */
    private static List<Object> labels(MySqlColumn column) {
        boolean lossy = WIDER_THAN_UTF8MB3.contains(column.charset());
        return column.labels().stream()
                .map(label -> lossy && label.contains("?") ? UNKNOWN : label.getBytes(UTF_8))
                .toList();
    }

    private static FieldDecoder enumeration(int size, List<Object> labels) {
        byte[] invalid = new byte[0];
        return row -> {
            int number = (int) row.little(size);
            ByteCursor.require(number <= labels.size(), "an ENUM value with no label");
            return number == 0 ? invalid : labels.get(number - 1);
        };
    }

    private static FieldDecoder set(int size, List<Object> labels) {
        return row -> {
            long members = row.little(size);
            ByteCursor.require(
                    Long.SIZE - Long.numberOfLeadingZeros(members) <= labels.size(), "a SET member with no label");
            ByteArrayOutputStream text = new ByteArrayOutputStream();
            for (; members != 0; members &= members - 1) {
                if (!(labels.get(Long.numberOfTrailingZeros(members)) instanceof byte[] label)) {
                    return UNKNOWN;
                }
                if (text.size() > 0) {
                    text.write(',');
                }
                text.writeBytes(label);
            }
            return text.toByteArray();
        };
    }
}
