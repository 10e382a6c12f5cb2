package io.lockstep.source.postgres.value;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.lockstep.model.ValueText;
import io.lockstep.model.Verbatim;
import io.lockstep.source.postgres.connection.PgSql;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A row's value as text that PostgreSQL reads back: the way from a key to a WHERE clause. */
public final class PostgresLiterals {
    private static final Pattern JSON_TOKEN = Pattern.compile("\\\\u(\\p{XDigit}{4})|\\\\.|[\"\\[\\]]");

    private PostgresLiterals() {}

    /** SQL for the value, which a cast to its column's type must follow. */
    static String sql(PostgresType type, @Nullable Object value) {
        if (value == null) {
            return "NULL";
        }
        String literal = PgSql.text(text(type, value));
        // Money's own text depends on the locale.
        return type.kind() == PostgresType.Kind.MONEY
                ? literal + (type.dimensions() > 0 ? "::numeric[]" : "::numeric")
                : literal;
    }

    private static String text(PostgresType type, Object value) {
        if (value instanceof List<?> elements) {
            return elements.stream()
                    .map(element -> element(type, element))
                    .collect(joining(String.valueOf(type.delimiter()), "{", "}"));
        }
        if (type.kind() == PostgresType.Kind.BYTEA && value instanceof byte[] bytes) {
            return "\\x" + HexFormat.of().formatHex(bytes);
        }
        return new String(ValueText.format(type.columnType(0), value), UTF_8);
    }

    private static String element(PostgresType type, @Nullable Object element) {
        if (element == null) {
            return "NULL";
        }
        String text = text(type, element);
        return element instanceof List<?>
                ? text
                : '"' + text.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
    }

    /** Like {@link #sql}, for any value of the column: an array may be verbatim JSON. */
    public static String ofColumn(PostgresType type, @Nullable Object value) {
        if (type.dimensions() == 0 || !(value instanceof Verbatim verbatim)) {
            return sql(type, value);
        }
        StringBuilder array = new StringBuilder();
        boolean quoted = false;
        Matcher token = JSON_TOKEN.matcher(verbatim.text());
        while (token.find()) {
            String text =
                    token.group(1) == null ? token.group() : Character.toString(Integer.parseInt(token.group(1), 16));
            quoted ^= token.group().equals("\"");
            token.appendReplacement(
                    array,
                    Matcher.quoteReplacement(
                            quoted ? text : text.replace('[', '{').replace(']', '}')));
        }
        return PgSql.text(token.appendTail(array).toString());
    }
}
