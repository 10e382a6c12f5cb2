package io.lockstep.testkit.oracle;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Turns a value's text, from either side, into an object that equals another only if the values are equal. */
@FunctionalInterface
interface CanonicalValue {
    Pattern MOMENT_TEXT = Pattern.compile(
            "(\\d{4}-\\d\\d-\\d\\d)(?:[ T](\\d\\d:\\d\\d:\\d\\d)(?:\\.(\\d*?)0*)?)?(?:\\+00(?::00)?|Z)?");
    JsonFactory JSON = new JsonFactory();

    /** One character per byte, so that text that is no UTF-8 still compares exactly. */
    CanonicalValue BYTES = text -> new String(text, ISO_8859_1);

    CanonicalValue NUMBER = text -> switch (normalized(text)) {
        case "true", "t" -> BigDecimal.ONE;
        case "false", "f" -> BigDecimal.ZERO;
        case "NaN", "Infinity", "-Infinity" -> normalized(text);
        default -> new BigDecimal(normalized(text)).stripTrailingZeros();
    };
    // Adding zero turns negative zero into zero.
    CanonicalValue DOUBLE = text -> Double.parseDouble(normalized(text)) + 0.0;
    CanonicalValue FLOAT = text -> (float) Double.parseDouble(normalized(text)) + 0.0f;
    CanonicalValue DOCUMENT = text -> json(text, CanonicalValue::documentLeaf);

    /** A date is its midnight. MySQL's zero date is NULL. */
    CanonicalValue MOMENT = text -> {
        Matcher found = MOMENT_TEXT.matcher(new String(text, UTF_8));
        if (!found.matches()) {
            return BYTES.of(text);
        }
        return found.group(1).equals("0000-00-00")
                ? null
                : found.group(1) + " " + Objects.toString(found.group(2), "00:00:00") + "."
                        + Objects.toString(found.group(3), "");
    };

    CanonicalValue DURATION = text -> {
        String clock = new String(text, UTF_8);
        String[] parts = clock.replaceFirst("^-", "").split(":", 3);
        BigDecimal seconds = new BigDecimal(parts[2])
                .add(BigDecimal.valueOf(Long.parseLong(parts[0]) * 3600 + Long.parseLong(parts[1]) * 60));
        return (clock.startsWith("-") ? seconds.negate() : seconds).stripTrailingZeros();
    };

    /** Throws if the text is no value of this type. */
    @Nullable
    Object of(byte[] text) throws Exception;

    /** Infinity is the end of the replica type's range, so it cannot be told from those two days. */
    static CanonicalValue momentOrInfinity(String replicaType) {
        String first = replicaType.contains("Date32") ? "1900-01-01" : "0000-01-01";
        String last = replicaType.contains("Date32") ? "2299-12-31" : "9999-12-31";
        return text -> {
            String moment = new String(text, UTF_8);
            if (moment.startsWith("infinity") || moment.startsWith(last)) {
                return "infinity";
            }
            return moment.startsWith("-infinity") || moment.startsWith(first) ? "-infinity" : MOMENT.of(text);
        };
    }

    /** Both sides print an array as JSON. */
    static CanonicalValue arrayOf(CanonicalValue element) {
        return text -> json(text, leaf -> element.of(leaf.getText().getBytes(UTF_8)));
    }

    /** Gives a JSON scalar its meaning. */
    @FunctionalInterface
    interface Leaf {
        @Nullable
        Object of(JsonParser parser) throws Exception;
    }

    private static String normalized(byte[] text) {
        String number = new String(text, UTF_8);
        return switch (number.toLowerCase(Locale.ROOT)) {
            case "nan", "-nan" -> "NaN";
            case "inf", "+inf", "infinity" -> "Infinity";
            case "-inf", "-infinity" -> "-Infinity";
            default -> number;
        };
    }

    private static Object documentLeaf(JsonParser leaf) throws IOException {
        if (leaf.currentToken().isNumeric()) {
            return new BigDecimal(leaf.getText()).stripTrailingZeros();
        }
        return leaf.currentToken().isBoolean() ? leaf.currentToken() : leaf.getText();
    }

    /** Wrapped in a list, so that JSON's null is not SQL's. */
    private static Object json(byte[] text, Leaf leaf) throws Exception {
        try (JsonParser parser = JSON.createParser(text)) {
            List<@Nullable Object> values = new ArrayList<>();
            while (parser.nextToken() != null) {
                values.add(node(parser, leaf));
            }
            return values;
        }
    }

    private static @Nullable Object node(JsonParser parser, Leaf leaf) throws Exception {
        if (parser.currentToken() == JsonToken.START_ARRAY) {
            List<@Nullable Object> items = new ArrayList<>();
            while (parser.nextToken() != JsonToken.END_ARRAY) {
                items.add(node(parser, leaf));
            }
            return items;
        }
        if (parser.currentToken() == JsonToken.START_OBJECT) {
            Map<String, @Nullable Object> members = new HashMap<>();
            while (parser.nextToken() != JsonToken.END_OBJECT) {
                String name = parser.currentName();
                parser.nextToken();
                members.put(name, node(parser, leaf));
            }
            return members;
        }
        return parser.currentToken() == JsonToken.VALUE_NULL ? null : leaf.of(parser);
    }
}
