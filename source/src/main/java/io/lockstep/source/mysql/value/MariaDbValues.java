package io.lockstep.source.mysql.value;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.stream.Collectors.joining;

import io.lockstep.source.mysql.connection.ByteCursor;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.DataFormatException;
import java.util.zip.Inflater;

/** The values of MariaDB's own types, as the binlog has them. */
public final class MariaDbValues {
    private static final int ZLIB = 0x80;
    private static final int METHOD = 0xF0;
    private static final int NO_WRAPPER = 0x08;
    private static final int LENGTH_BYTES = 0x07;
    private static final int WORDS = 8;

    private MariaDbValues() {}

    static UUID uuid(byte[] bytes) {
        ByteCursor halves = new ByteCursor(bytes);
        return new UUID(halves.big(Long.BYTES), halves.big(Long.BYTES));
    }

    /** An INET4 or INET6 as MariaDB prints it, which shortens the first longest run of zeros, however short. */
    static byte[] address(byte[] bytes) {
        ByteCursor rest = new ByteCursor(bytes);
        String dotted = IntStream.range(bytes.length - 4, bytes.length)
                .mapToObj(i -> Integer.toString(bytes[i] & 0xFF))
                .collect(joining("."));
        if (bytes.length == 4) {
            return dotted.getBytes(US_ASCII);
        }
        List<String> words = Stream.generate(() -> Long.toHexString(rest.big(2)))
                .limit(WORDS)
                .toList();
        int gap = 0;
        int longest = 0;
        for (int i = 0, run = 0; i < WORDS; i++) {
            run = words.get(i).equals("0") ? run + 1 : 0;
            if (run > longest) {
                longest = run;
                gap = i + 1 - run;
            }
        }
        String text;
        if (gap == 0 && (longest == 6 || (longest == 5 && words.get(5).equals("ffff")))) {
            text = (longest == 6 ? "::" : "::ffff:") + dotted;
        } else if (longest == 0) {
            text = String.join(":", words);
        } else {
            text = String.join(":", words.subList(0, gap)) + "::"
                    + String.join(":", words.subList(gap + longest, WORDS));
        }
        return text.getBytes(US_ASCII);
    }

    /** The bytes that a compressed column's value takes once it is inflated; 0 if it is stored as it is. */
    public static long inflatedLength(ByteCursor stored) {
        return stored.remaining() == 0 ? 0 : stored.big(stored.u8() & LENGTH_BYTES);
    }

    static byte[] inflate(ByteCursor stored) {
        int header = stored.remaining() == 0 ? 0 : stored.u8();
        if (header == 0) {
            return stored.take(stored.remaining());
        }
        long length = stored.big(header & LENGTH_BYTES);
        ByteCursor.require(
                (header & METHOD) == ZLIB && length < Integer.MAX_VALUE,
                "a value that is compressed in an unknown way");
        byte[] plain = new byte[(int) length];
        Inflater inflater = new Inflater((header & NO_WRAPPER) != 0);
        try {
            inflater.setInput(stored.take(stored.remaining()));
            ByteCursor.require(inflater.inflate(plain) == length, "a compressed value that is cut short");
            return plain;
        } catch (DataFormatException e) {
            throw new ByteCursor.Malformed("a damaged compressed value (" + e.getMessage() + ")");
        } finally {
            inflater.end();
        }
    }
}
