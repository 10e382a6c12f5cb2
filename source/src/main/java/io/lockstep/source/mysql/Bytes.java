package io.lockstep.source.mysql;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;

/** A cursor over part of an array. Reading past its end throws {@link Malformed}, before anything is allocated. */
final class Bytes {
    private final byte[] array;
    private final int end;
    private int at;

    /** Bytes that MySQL cannot have written for what they were read as. */
    static final class Malformed extends RuntimeException {
        private static final long serialVersionUID = 1;

        Malformed(String what) {
            super(what);
        }
    }

    Bytes(byte[] array) {
        this(array, 0, array.length);
    }

    Bytes(byte[] array, int from, int end) {
        this.array = array;
        this.at = from;
        this.end = end;
    }

    static void require(boolean condition, String otherwise) {
        if (!condition) {
            throw new Malformed(otherwise);
        }
    }

    int remaining() {
        return end - at;
    }

    /** Passes over some bytes, and returns where they start in the array. */
    int skip(long count) {
        require(count >= 0 && count <= end - at, "a length that reaches past the end");
        int from = at;
        at += (int) count;
        return from;
    }

    int u8() {
        return array[skip(1)] & 0xFF;
    }

    /** Passes over the next byte if it is this one. */
    boolean skipIf(int wanted) {
        boolean found = at < end && (array[at] & 0xFF) == wanted;
        at += found ? 1 : 0;
        return found;
    }

    /** Unsigned, least significant byte first. */
    long little(int count) {
        int from = skip(count);
        long value = 0;
        for (int i = count - 1; i >= 0; i--) {
            value = value << 8 | (array[from + i] & 0xFF);
        }
        return value;
    }

    /** Two's complement, least significant byte first. */
    long signed(int count) {
        int spare = Long.SIZE - Byte.SIZE * count;
        return little(count) << spare >> spare;
    }

    /** Unsigned, most significant byte first. */
    long big(int count) {
        int from = skip(count);
        long value = 0;
        for (int i = 0; i < count; i++) {
            value = value << 8 | (array[from + i] & 0xFF);
        }
        return value;
    }

    /** The protocol's length-encoded integer. */
    long packed() {
        int first = u8();
        return switch (first) {
            case 252 -> little(2);
            case 253 -> little(3);
            case 254 -> little(8);
            default -> first;
        };
    }

    byte[] take(long count) {
        int from = skip(count);
        return Arrays.copyOfRange(array, from, at);
    }

    String text(long count) {
        int from = skip(count);
        return new String(array, from, at - from, UTF_8);
    }

    /** A cursor over the next bytes, which this one passes over. */
    Bytes slice(long count) {
        int from = skip(count);
        return new Bytes(array, from, at);
    }

    /** A cursor over the rest, from {@code offset} bytes on. This one stays. */
    Bytes from(long offset) {
        Bytes rest = new Bytes(array, at, end);
        rest.skip(offset);
        return rest;
    }

    /** Passes over a bitmap, and returns its start for {@link #bit}. */
    int bitmap(long bits) {
        return skip((bits + 7) / 8);
    }

    boolean bit(int bitmap, int index) {
        return (array[bitmap + (index >> 3)] >> (index & 7) & 1) != 0;
    }

    boolean restEquals(byte[] other) {
        return Arrays.equals(array, at, end, other, 0, other.length);
    }
}
