package io.lockstep.source.mysql.value;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.lockstep.source.mysql.connection.ByteCursor;
import io.lockstep.source.mysql.connection.MySqlConnections;
import io.lockstep.source.mysql.connection.MySqlQuote;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Converts one character set to UTF-8 exactly as a read does, by asking the server about each character once. Java's
 * tables differ from MySQL's, even for latin1.
 */
final class CodePage {
    private static final int MAX_CACHED = 100_000;
    private static final int CHARACTERS_PER_QUERY = 500;

    private final String charset;
    private final MySqlConnections server;
    private final Converted[] singleByte;
    private final boolean extendsAscii;
    private final boolean asciiIsReversible;
    private final Map<Long, Converted> multiByte = new HashMap<>();

    /** @param reversible whether the server converts it back to the same bytes */
    private record Converted(byte[] utf8, boolean reversible) {}

    CodePage(String charset, MySqlConnections server) {
        this.charset = charset;
        this.server = server;
        this.singleByte = convert(
                        IntStream.range(0, 256).mapToObj("%02x"::formatted).toList())
                .toArray(Converted[]::new);
        this.extendsAscii = IntStream.range(0, 128)
                .allMatch(code -> Arrays.equals(singleByte[code].utf8, new byte[] {(byte) code}));
        this.asciiIsReversible = IntStream.range(0, 128).allMatch(code -> singleByte[code].reversible);
    }

    /** Throws {@link IrreversibleKey} for the text of a {@code key} that is one. */
    byte[] toUtf8(byte[] text, boolean key) {
        if (extendsAscii && (asciiIsReversible || !key) && isAscii(text)) {
            return text;
        }
        fetchUnknown(text);
        ByteArrayOutputStream utf8 = new ByteArrayOutputStream(text.length + text.length / 2);
        for (int at = 0, width; at < text.length; at += width) {
            width = width(text, at);
            Converted next =
                    width == 1 ? singleByte[text[at] & 0xFF] : requireNonNull(multiByte.get(code(text, at, width)));
            if (key && !next.reversible) {
                throw new IrreversibleKey();
            }
            utf8.writeBytes(next.utf8);
        }
        return utf8.toByteArray();
    }

    boolean isMultiByte() {
        return width(0xFF, 0xFF) > 1;
    }

    private void fetchUnknown(byte[] text) {
        if (multiByte.size() > MAX_CACHED) {
            multiByte.clear();
        }
        Map<Long, String> unknown = new LinkedHashMap<>();
        for (int at = 0, width; at < text.length; at += width) {
            width = width(text, at);
            if (width > 1 && !multiByte.containsKey(code(text, at, width))) {
                unknown.put(code(text, at, width), HexFormat.of().formatHex(text, at, at + width));
            }
        }
        if (!unknown.isEmpty()) {
            Iterator<Converted> answers = convert(List.copyOf(unknown.values())).iterator();
            unknown.keySet().forEach(code -> multiByte.put(code, answers.next()));
        }
    }

    private List<Converted> convert(List<String> hexCharacters) {
        List<Converted> converted = new ArrayList<>();
        for (int from = 0; from < hexCharacters.size(); from += CHARACTERS_PER_QUERY) {
            String query = hexCharacters.stream()
                    .skip(from)
                    .limit(CHARACTERS_PER_QUERY)
                    .map(hex -> "CONVERT(x'" + hex + "' USING " + MySqlQuote.name(charset) + ")")
                    .map(text -> "IFNULL(HEX(CONVERT(" + text + " USING utf8mb4)), '3F'), "
                            + IrreversibleKey.ruledOut(text, charset))
                    .collect(joining(", ", "SELECT ", ""));
            Iterator<String> answers = server.rows(query).get(0).iterator();
            while (answers.hasNext()) {
                converted.add(new Converted(
                        HexFormat.of().parseHex(answers.next()), answers.next().equals("1")));
            }
        }
        return converted;
    }

    private static long code(byte[] text, int at, int width) {
        return new ByteCursor(text, at, at + width).big(width);
    }

    private int width(byte[] text, int at) {
        int left = text.length - at;
        return left == 1 ? 1 : Math.min(left, width(text[at] & 0xFF, text[at + 1] & 0xFF));
    }

    private int width(int first, int second) {
        return switch (charset) {
            case "big5", "euckr", "gb2312", "gbk" -> first > 0x80 ? 2 : 1;
            case "gb18030" -> first <= 0x80 ? 1 : second <= '9' ? 4 : 2;
            case "cp932", "sjis" -> (first > 0x80 && first < 0xA0) || first >= 0xE0 ? 2 : 1;
            case "eucjpms", "ujis" -> first == 0x8F ? 3 : first > 0x80 ? 2 : 1;
            default -> 1;
        };
    }

    private static boolean isAscii(byte[] text) {
        int bits = 0;
        for (byte next : text) {
            bits |= next;
        }
        return bits >= 0;
    }
}
