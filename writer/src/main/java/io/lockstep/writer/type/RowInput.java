package io.lockstep.writer.type;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.math.BigInteger;
import java.nio.ByteOrder;
import java.util.Arrays;

/** Reads the numbers and strings that RowBinary is made of. */
public final class RowInput {
    private static final VarHandle LONG = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    private final InputStream in;
    private final byte[] block;
    private int at;
    private int end;

    public RowInput(InputStream in, int blockBytes) {
        this.in = in;
        this.block = new byte[blockBytes];
    }

    RowInput(RowBuffer encoded) {
        this(new ByteArrayInputStream(encoded.toArray()), encoded.size());
    }

    public boolean hasMore() {
        if (at == end) {
            at = 0;
            try {
                end = Math.max(0, in.read(block));
            } catch (IOException failure) {
                throw new UncheckedIOException(failure);
            }
        }
        return at < end;
    }

    /** Of up to eight bytes. */
    long number(int width, boolean signed) {
        long number = 0;
        if (end - at >= Long.BYTES) {
            number = (long) LONG.get(block, at);
            at += width;
        } else {
            for (int i = 0; i < width; i++) {
                number |= (long) next() << (8 * i);
            }
        }
        int spare = Long.SIZE - 8 * width;
        return signed ? number << spare >> spare : number << spare >>> spare;
    }

    BigInteger wideNumber(int width, boolean signed) {
        byte[] bigEndian = new byte[width];
        for (int i = width - 1; i >= 0; i--) {
            bigEndian[i] = (byte) next();
        }
        return signed ? new BigInteger(bigEndian) : new BigInteger(1, bigEndian);
    }

    public int length() {
        int length = 0;
        for (int shift = 0; shift < Integer.SIZE; shift += 7) {
            int part = next();
            length |= (part & 0x7F) << shift;
            if (part < 0x80 && length >= 0) {
                return length;
            }
        }
        throw new UncheckedIOException(new IOException("the result holds a value of 2 GiB or more"));
    }

    /** Grows as the bytes come: what follows a failure in the middle of a result is text, and no true length. */
    byte[] bytes(int length) {
        if (length <= end - at) {
            at += length;
            return Arrays.copyOfRange(block, at - length, at);
        }
        byte[] bytes = new byte[Math.min(length, block.length)];
        for (int filled = 0; filled < length; ) {
            requireMore();
            if (filled == bytes.length) {
                bytes = Arrays.copyOf(bytes, (int) Math.min(length, 2L * filled));
            }
            int count = Math.min(end - at, bytes.length - filled);
            System.arraycopy(block, at, bytes, filled, count);
            at += count;
            filled += count;
        }
        return bytes;
    }

    public String text() {
        return new String(bytes(length()), UTF_8);
    }

    private int next() {
        requireMore();
        return block[at++] & 0xFF;
    }

    private void requireMore() {
        if (!hasMore()) {
            throw new UncheckedIOException(new EOFException("the result ends inside a row"));
        }
    }
}
