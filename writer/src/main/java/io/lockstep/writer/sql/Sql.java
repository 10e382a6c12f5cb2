package io.lockstep.writer.sql;

import static java.util.stream.Collectors.joining;

import io.lockstep.model.TableId;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** ClickHouse's lexical rules: how names and values stay text, and how its own printed SQL comes apart. */
public final class Sql {
    private static final Pattern TOKEN =
            Pattern.compile("'(?:[^'\\\\]++|\\\\.)*+'|`(?:[^`\\\\]++|\\\\.)*+`|\\w++\\(?|.", Pattern.DOTALL);

    private Sql() {}

    public static String quote(String name) {
        return "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`";
    }

    public static String quote(TableId table) {
        return quote(table.namespace()) + "." + quote(table.name());
    }

    public static String quote(Collection<String> names) {
        return names.stream().map(Sql::quote).collect(joining(", "));
    }

    public static String literal(String text) {
        return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'";
    }

    public static String bytes(byte[] value) {
        return "unhex('" + HexFormat.of().formatHex(value) + "')";
    }

    /** The name or text that a token stands for. */
    public static String unquote(String token) {
        if (!token.startsWith("`") && !token.startsWith("'")) {
            return token;
        }
        StringBuilder text = new StringBuilder();
        boolean escaped = false;
        for (char c : token.substring(1, token.length() - 1).toCharArray()) {
            if (escaped || c != '\\') {
                text.append(escaped ? unescape(c) : c);
            }
            escaped = !escaped && c == '\\';
        }
        return text.toString();
    }

    /** The character that a backslash and {@code c} stand for. */
    public static char unescape(char c) {
        int known = "btnfr0".indexOf(c);
        return known < 0 ? c : "\b\t\n\f\r\0".charAt(known);
    }

    /** Splits at each separator that is outside quotes and brackets. */
    public static List<String> split(String sql, char separator) {
        List<String> parts = new ArrayList<>();
        Matcher token = TOKEN.matcher(sql);
        int depth = 0;
        int start = 0;
        while (token.find()) {
            char last = sql.charAt(token.end() - 1);
            depth += last == '(' || last == '[' ? 1 : last == ')' || last == ']' ? -1 : 0;
            if (depth == 0 && last == separator) {
                parts.add(sql.substring(start, token.start()).strip());
                start = token.end();
            }
        }
        parts.add(sql.substring(start).strip());
        parts.removeIf(String::isEmpty);
        return parts;
    }

    /** The items of {@code f(a, b)} or {@code (a, b)}; none if there are no brackets. */
    public static List<String> arguments(String call) {
        int open = call.indexOf('(');
        return open < 0 || !call.endsWith(")") ? List.of() : split(call.substring(open + 1, call.length() - 1), ',');
    }

    /** The expressions of a sorting or partition key, with or without brackets. */
    public static List<String> keyParts(String key) {
        List<String> parts = split(key, ',');
        boolean tuple =
                parts.size() == 1 && split(key, ' ').size() == 1 && (key.startsWith("(") || key.startsWith("tuple("));
        return tuple ? arguments(key) : parts;
    }

    /** Every word of an expression that could name a column. */
    public static Set<String> names(String expression) {
        return TOKEN.matcher(expression)
                .results()
                .map(token -> token.group())
                .filter(Sql::isName)
                .map(Sql::unquote)
                .collect(Collectors.toSet());
    }

    public static String rename(String expression, Map<String, String> renames) {
        return TOKEN.matcher(expression).replaceAll(token -> {
            String to = isName(token.group()) ? renames.get(unquote(token.group())) : null;
            return Matcher.quoteReplacement(to == null ? token.group() : quote(to));
        });
    }

    private static boolean isName(String token) {
        char first = token.charAt(0);
        return first == '`' || ((first == '_' || Character.isLetter(first)) && !token.endsWith("("));
    }
}
