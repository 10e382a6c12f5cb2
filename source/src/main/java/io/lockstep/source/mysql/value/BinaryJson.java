package io.lockstep.source.mysql.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.NumberOutput;
import io.lockstep.source.mysql.connection.ByteCursor;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;

/** Prints MySQL's binary JSON byte for byte as the server does, so that a streamed document equals a copied one. */
public final class BinaryJson {
    private static final int SMALL_OBJECT = 0;
    private static final int LARGE_OBJECT = 1;
    private static final int SMALL_ARRAY = 2;
    private static final int LARGE_ARRAY = 3;
    private static final int LITERAL = 4;
    private static final int INT16 = 5;
    private static final int UINT16 = 6;
    private static final int INT32 = 7;
    private static final int UINT32 = 8;
    private static final int INT64 = 9;
    private static final int UINT64 = 10;
    private static final int DOUBLE = 11;
    private static final int STRING = 12;
    private static final int OPAQUE = 15;

    private static final List<String> LITERALS = List.of("null", "true", "false");
    private static final int MAX_DEPTH = 150;
    private static final int PLAIN_DIGITS = 15;
    /** No valid document grows more when printed. One whose offsets overlap could grow without bound. */
    private static final int MAX_GROWTH = 12;

    private final long limit;
    private byte[] text;
    private int length;

    private BinaryJson(int size) {
        limit = Math.min(Integer.MAX_VALUE - 8, (long) MAX_GROWTH * size + 64);
        text = new byte[size + 16];
    }

    /** A NOT NULL column that was given no value holds no bytes, and reads as JSON's null. */
    public static byte[] text(ByteCursor document) {
        BinaryJson json = new BinaryJson(document.remaining());
        if (document.remaining() == 0) {
            json.write("null");
        } else {
            json.value(document.u8(), document, 0);
        }
        return Arrays.copyOf(json.text, json.length);
    }

    private void value(int type, ByteCursor in, int depth) {
        switch (type) {
            case SMALL_OBJECT, SMALL_ARRAY -> container(in, type == SMALL_OBJECT, 2, depth);
            case LARGE_OBJECT, LARGE_ARRAY -> container(in, type == LARGE_OBJECT, 4, depth);
            case LITERAL -> literal(in.u8());
            case INT16, INT32, INT64 -> write(Long.toString(in.signed(2 << ((type - INT16) / 2))));
            case UINT16, UINT32, UINT64 -> write(Long.toUnsignedString(in.little(2 << ((type - UINT16) / 2))));
            case DOUBLE -> write(real(Double.longBitsToDouble(in.little(8))));
            case STRING -> string(sized(in));
            case OPAQUE -> opaque(in.u8(), sized(in));
            default -> throw new ByteCursor.Malformed("a JSON value of the unknown type " + type);
        }
    }

    private void literal(int code) {
        ByteCursor.require(code < LITERALS.size(), "an unknown JSON literal");
        write(LITERALS.get(code));
    }

    private void container(ByteCursor in, boolean object, int width, int depth) {
        ByteCursor.require(depth < MAX_DEPTH, "JSON that is nested too deeply");
        ByteCursor whole = in.from(0).slice(in.from(width).little(width));
        ByteCursor entries = whole.from(0);
        long count = entries.little(width);
        entries.skip(width);
        ByteCursor keys = entries.slice(object ? count * (width + 2) : 0);
        write(object ? '{' : '[');
        for (long i = 0; i < count; i++) {
            write(i == 0 ? "" : ", ");
            if (object) {
                string(whole.from(keys.little(width)).slice(keys.little(2)));
                write(": ");
            }
            int type = entries.u8();
            ByteCursor entry = entries.slice(width);
            boolean inline = type >= LITERAL && type <= (width == 2 ? UINT16 : UINT32);
            value(type, inline ? entry : whole.from(entry.little(width)), depth + 1);
        }
        write(object ? '}' : ']');
    }

    private static ByteCursor sized(ByteCursor in) {
        long size = 0;
        for (int shift = 0; shift < Integer.SIZE; shift += 7) {
            int next = in.u8();
            size |= (long) (next & 0x7F) << shift;
            if (next < 0x80) {
                return in.slice(size);
            }
        }
        throw new ByteCursor.Malformed("a JSON length that does not end");
    }

    private void string(ByteCursor in) {
        write('"');
        while (in.remaining() > 0) {
            int next = in.u8();
            if (next >= ' ' && next != '"' && next != '\\') {
                write(next);
            } else {
                int known = "\"\\\b\f\n\r\t".indexOf(next);
                write(known < 0 ? "\\u00" + HexFormat.of().toHexDigits((byte) next) : "\\" + "\"\\bfnrt".charAt(known));
            }
        }
        write('"');
    }

    /** A value of one of MySQL's own types, named by its column type's code. */
    private void opaque(int type, ByteCursor in) {
        switch (type) {
            case 246 -> {
                BinlogField decimal = BinlogField.decimal(in);
                write(BinaryDecimal.read(in, decimal.size(), decimal.scale()).toPlainString());
            }
            case 10 -> write('"' + date(in.little(8)) + '"');
            case 11 -> write('"' + time(in.little(8), -1) + '"');
            case 7, 12 -> {
                long packed = in.little(8);
                write('"' + date(packed) + " " + time(packed, 0x1_FFFF) + '"');
            }
            default -> {
                String base64 = Base64.getMimeEncoder(76, new byte[] {'\n'}).encodeToString(in.take(in.remaining()));
                string(new ByteCursor(("base64:type" + type + ":" + base64).getBytes(UTF_8)));
            }
        }
    }

    private static String date(long packed) {
        int months = (int) (packed >>> 46);
        return Temporals.dateText(months / 13, months % 13, (int) (packed >> 41 & 31));
    }

    private static String time(long packed, long clockMask) {
        long size = Math.abs(packed);
        return Temporals.timeText(
                Long.signum(packed) * BinlogValues.clock(size >> 24 & clockMask, size & 0xFF_FFFF), 6);
    }

    /** The fewest digits that read back the same, which Java 17's own printing does not always find. */
    private static String real(double value) {
        ByteCursor.require(Double.isFinite(value), "a JSON number that is not finite");
        if (value == 0) {
            return Double.toString(value);
        }
        BigDecimal shortest = new BigDecimal(NumberOutput.toString(value, true)).stripTrailingZeros();
        if (Math.abs(value) < Double.MIN_NORMAL
                && shortest.round(new MathContext(1)).doubleValue() == value) {
            shortest = shortest.round(new MathContext(1));
        }
        int point = shortest.precision() - shortest.scale();
        if (point > -PLAIN_DIGITS && (point <= PLAIN_DIGITS || shortest.scale() > 0)) {
            return shortest.toPlainString() + (shortest.scale() > 0 ? "" : ".0");
        }
        return shortest.scaleByPowerOfTen(1 - point).toPlainString() + "e" + (point - 1);
    }

    private void write(String ascii) {
        for (int i = 0; i < ascii.length(); i++) {
            write(ascii.charAt(i));
        }
    }

    private void write(int next) {
        if (length == text.length) {
            ByteCursor.require(length < limit, "JSON whose parts overlap");
            text = Arrays.copyOf(text, (int) Math.min(limit, 2L * length));
        }
        text[length++] = (byte) next;
    }
}
