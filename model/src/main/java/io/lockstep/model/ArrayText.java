package io.lockstep.model;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** An array as JSON text, byte by byte, so that binary elements pass through unchanged. */
final class ArrayText {
    private final String text;
    private int at;

    private ArrayText(byte[] bytes) {
        this.text = new String(bytes, ISO_8859_1);
    }

    static byte[] format(ColumnType.Array type, List<?> elements) {
        StringJoiner json = new StringJoiner(",", "[", "]");
        for (Object element : elements) {
            if (element == null) {
                json.add("null");
            } else {
                String value = new String(ValueText.format(type.element(), element), ISO_8859_1);
                json.add(type.element() instanceof ColumnType.Array ? value : quoted(value));
            }
        }
        return json.toString().getBytes(ISO_8859_1);
    }

    static Object parse(ColumnType.Array type, byte[] bytes) {
        ArrayText reader = new ArrayText(bytes);
        Object elements = reader.array(type);
        if (reader.at != bytes.length) {
            throw new IllegalArgumentException("text after the array");
        }
        return elements;
    }

    private static String quoted(String value) {
        StringBuilder json = new StringBuilder("\"");
        for (int i = 0; i < value.length(); i++) {
            char c = value.charAt(i);
            if (c < ' ') {
                json.append("\\u").append(HexFormat.of().toHexDigits(c));
            } else {
                json.append(c == '"' || c == '\\' ? "\\" : "").append(c);
            }
        }
        return json.append('"').toString();
    }

    private List<@Nullable Object> array(ColumnType.Array type) {
        if (!take("[")) {
            throw new IllegalArgumentException("fewer dimensions than declared");
        }
        List<@Nullable Object> elements = new ArrayList<>();
        while (!take("]")) {
            if (!elements.isEmpty() && !take(",")) {
                throw new IllegalArgumentException("no comma between elements");
            }
            elements.add(element(type.element()));
        }
        return elements;
    }

    private @Nullable Object element(ColumnType type) {
        if (take("null")) {
            return null;
        }
        if (type instanceof ColumnType.Array array) {
            return array(array);
        }
        if (!take("\"")) {
            throw new IllegalArgumentException("more dimensions than declared");
        }
        StringBuilder value = new StringBuilder();
        while (!take("\"")) {
            value.append(take("\\") ? escaped() : next());
        }
        return ValueText.parse(type, value.toString().getBytes(ISO_8859_1));
    }

    private char escaped() {
        char c = next();
        return c == 'u' ? (char) HexFormat.fromHexDigits("" + next() + next() + next() + next()) : c;
    }

    private char next() {
        if (at == text.length()) {
            throw new IllegalArgumentException("the text ends inside an element");
        }
        return text.charAt(at++);
    }

    private boolean take(String token) {
        boolean found = text.startsWith(token, at);
        at += found ? token.length() : 0;
        return found;
    }
}
