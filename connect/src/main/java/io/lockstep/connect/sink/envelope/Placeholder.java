package io.lockstep.connect.sink.envelope;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What Debezium sends in place of a value that the log lacks, such as an unchanged TOAST value, in each of its forms. */
public final class Placeholder {
    public static final String DEFAULT = "__debezium_unavailable_value";
    private static final String HEX = "hex:";

    private final byte[] bytes;
    private final String text;
    private final String uuid;
    private final Set<String> texts;

    /** From the value of {@code unavailable.value.placeholder}. Throws if that has {@code hex:} before no hex. */
    public Placeholder(String setting) {
        bytes = setting.startsWith(HEX)
                ? HexFormat.of().parseHex(setting.substring(HEX.length()))
                : setting.getBytes(UTF_8);
        text = new String(bytes, UTF_8);
        uuid = UUID.nameUUIDFromBytes(bytes).toString();
        // After the text come an hstore as JSON, and the forms of binary.handling.mode.
        texts = Set.copyOf(List.of(
                text,
                "{\"" + text + "\":\"" + text + "\"}",
                HexFormat.of().formatHex(bytes),
                Base64.getEncoder().encodeToString(bytes),
                Base64.getUrlEncoder().encodeToString(bytes)));
    }

    boolean is(@Nullable Object value) {
        if (value instanceof String string) {
            return string.length() >= text.length()
                    && string.length() <= 2 * bytes.length + 7
                    && texts.contains(string);
        } else if (value == null || value instanceof Number) {
            return false;
        } else if (value instanceof byte[] other) {
            return Arrays.equals(bytes, other);
        } else if (value instanceof ByteBuffer buffer) {
            return buffer.equals(ByteBuffer.wrap(bytes));
        } else if (value instanceof List<?> list) {
            return (list.size() == 1 && (is(list.get(0)) || uuid.equals(list.get(0)))) || spells(list);
        }
        return value instanceof Map<?, ?> map && map.equals(Map.of(text, text));
    }

    /** An array of numbers has the placeholder's bytes as its elements. */
    private boolean spells(List<?> list) {
        return list.size() == bytes.length
                && IntStream.range(0, bytes.length)
                        .allMatch(i -> list.get(i) instanceof Number code && code.doubleValue() == bytes[i]);
    }
}
