package io.lockstep.writer.type;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.lockstep.writer.sql.Sql;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** A growing buffer of bytes in ClickHouse's RowBinary format. */
public final class RowBuffer {
    private static final VarHandle LONG = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    private static final int FIRST_BYTES = 256;
    private static final int KEPT_BYTES = 2 << 20;

    private byte[] bytes = new byte[FIRST_BYTES];
    private int size;

    /** The low {@code width} bytes of a number, at most 8. */
    public void number(long value, int width) {
        reserve(Long.BYTES);
        LONG.set(bytes, size, value);
        size += width;
    }

    /** A number of any width, extended with the sign that is given. */
    void wideNumber(long low, boolean negative, int width) {
        number(low, Math.min(width, 8));
        for (int written = 8; written < width; written += 8) {
            number(negative ? -1 : 0, Math.min(width - written, 8));
        }
    }

    public void string(String text) {
        string(text.getBytes(UTF_8));
    }

    void string(byte[] value) {
        varint(value.length);
        raw(value);
    }

    public void varint(int value) {
        reserve(5);
        int rest = value;
        while (rest >= 0x80) {
            bytes[size++] = (byte) (rest | 0x80);
            rest >>>= 7;
        }
        bytes[size++] = (byte) rest;
    }

    public void raw(byte[] value) {
        reserve(value.length);
        System.arraycopy(value, 0, bytes, size, value.length);
        size += value.length;
    }

    /** Some of another buffer's bytes. */
    public void raw(RowBuffer other, int from, int to) {
        reserve(to - from);
        System.arraycopy(other.bytes, from, bytes, size, to - from);
        size += to - from;
    }

    public int size() {
        return size;
    }

    /** An emptied buffer gives up the room that one large row has made it take. */
    public void truncate(int newSize) {
        size = newSize;
        if (newSize == 0 && bytes.length > KEPT_BYTES) {
            bytes = new byte[FIRST_BYTES];
        }
    }

    /** The bytes so far, not copied. */
    public ByteBuffer view() {
        return ByteBuffer.wrap(bytes, 0, size);
    }

    public byte[] toArray() {
        return Arrays.copyOf(bytes, size);
    }

    /** The SQL condition that an expression equals one of the rows in here, which have these types. */
    public String sqlContains(String expression, List<String> types) {
        String structure = IntStream.range(0, types.size())
                .mapToObj(i -> "c" + i + " " + types.get(i))
                .collect(joining(", "));
        String rows = "format(RowBinary, " + Sql.literal(structure) + ", " + Sql.bytes(toArray()) + ")";
        return size == 0 ? "0" : expression + " IN (SELECT * FROM " + rows + ")";
    }

    public void writeTo(OutputStream out) throws IOException {
        out.write(bytes, 0, size);
    }

    private void reserve(int more) {
        if (more > bytes.length - size) {
            bytes = Arrays.copyOf(bytes, size + more + Math.min(size + more, 1 << 20));
        }
    }
}
