package io.lockstep.engine.backfill;

import io.lockstep.model.Problem;
import io.lockstep.model.TableSchema;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Checks an operator's {@code where} before either server sees it. It lets through only what every source's SQL and
 * ClickHouse's split into the same tokens, and what can do no more than compute a value from one row.
 */
public final class RowCondition {
    /**
     * A backslash before a quote ends a string in one dialect and not in another, and in some a backtick is an
     * operator. {@code --} begins a comment in all of them only before a space.
     */
    private static final Pattern TOKEN = Pattern.compile("""
        (?<blank>[ \\t\\r\\n]++|--(?=[ \\t\\r\\n]|\\z)[^\\r\\n]*+)
        |(?<text>'[^'\\x00]*+(?<!\\\\)')
        |(?<name>"[^"\\x00]*+(?<!\\\\)"|`(?:[\\p{L}\\p{N}_ ]|-(?!-))++`)
        |(?<number>(?>0x\\p{XDigit}++|(?:\\d++\\.?+\\d*+|\\.\\d++)(?:[eE][+-]?+\\d++)?+)(?![\\p{L}\\p{N}_.]))
        |(?<word>[\\p{L}_][\\p{L}\\p{N}_]*+)
        |(?<sign>::|(?!--|/[*/]|\\*/)[-+*/%<>=!~&|^.,()\\[\\]])\
        """.replace("\n", ""));

    /** Without these there is no subquery, no second query, no output file and no lock. */
    private static final Set<String> FORBIDDEN = words("select table union into for");

    /** What may stand before a bracket. A read-only transaction still lets other functions end sessions or drop slots. */
    private static final Set<String> CALLABLE = words("""
        and or not xor in between like ilike case when then else any all interval from div mod array row
        cast extract position substring substr trim ltrim rtrim coalesce nullif ifnull isnull if greatest least
        abs sign round floor ceil ceiling trunc truncate pow power sqrt exp ln log log2 log10 crc32 md5 hex unhex
        length char_length character_length octet_length lower upper lcase ucase left right concat concat_ws
        replace reverse ascii locate instr starts_with regexp_like cardinality
        now current_date current_timestamp date timestamp date_trunc date_add date_sub year quarter month day
        dayofmonth dayofweek dayofyear hour minute second from_unixtime last_day
        decimal numeric char varchar binary datetime\
        """);

    private final Deque<String> brackets = new ArrayDeque<>();
    private final StringBuilder checked = new StringBuilder();
    private final Set<String> names = new HashSet<>();
    private String last = "";
    private TokenKind lastKind = TokenKind.SIGN;

    private enum TokenKind {
        BLANK,
        TEXT,
        NAME,
        NUMBER,
        WORD,
        SIGN
    }

    private RowCondition() {}

    /** The condition without its comments. Throws a refusal that says what is wrong with it. */
    public static String check(String where) {
        return read(where).checked.toString();
    }

    /** Throws a refusal if it names a masked column. It would pick other rows on each side, and show a clear value. */
    public static void requireUnmasked(String where, TableSchema table) {
        Set<String> names = read(where).names;
        for (String column : table.shaping().masks().keySet()) {
            if (names.contains(column.toLowerCase(Locale.ROOT))) {
                throw new Problem.Refusal("The condition names column " + column + " of " + table.id()
                        + ", whose mask gives it other values in ClickHouse. Choose the rows by another column.");
            }
        }
    }

    private static RowCondition read(String where) {
        RowCondition condition = new RowCondition();
        Matcher token = TOKEN.matcher(where).useTransparentBounds(true);
        for (int at = 0; at < where.length(); at = token.end()) {
            if (!token.region(at, where.length()).lookingAt()) {
                throw refusal("cannot be read at character " + (at + 1)
                        + ". Leave out semicolons, /* comments */, variables and"
                        + " a backslash before a quote, and close each quote");
            }
            TokenKind kind = Stream.of(TokenKind.values())
                    .filter(one -> token.group(one.name().toLowerCase(Locale.ROOT)) != null)
                    .findFirst()
                    .orElseThrow();
            condition.take(kind, token.group());
        }
        if (condition.last.isEmpty() || !condition.brackets.isEmpty()) {
            throw refusal(condition.last.isEmpty() ? "is empty" : "leaves a bracket open");
        }
        return condition;
    }

    private void take(TokenKind kind, String text) {
        checked.append(kind == TokenKind.BLANK ? " " : text);
        if (kind == TokenKind.BLANK) {
            return;
        }
        String token = text.toLowerCase(Locale.ROOT);
        // To ClickHouse, what follows IN may be a table, and an alias holds for the whole query.
        boolean namesTable = last.equals("in") && !token.equals("(") && !"position(".equals(brackets.peek());
        boolean alias = token.equals("as") && !"cast(".equals(brackets.peek());
        if (FORBIDDEN.contains(token) || alias || namesTable) {
            throw refusal("has " + (namesTable ? "IN without a list" : text) + " in it. Quote a column of that name");
        }
        if (kind == TokenKind.SIGN) {
            takeSign(token);
        } else if (kind == TokenKind.WORD || kind == TokenKind.NAME) {
            names.add(kind == TokenKind.WORD ? token : token.substring(1, token.length() - 1));
        }
        // A qualified name is no keyword, and no function that is known here.
        last = last.equals(".") ? "." + token : token;
        lastKind = kind;
    }

    private void takeSign(String sign) {
        boolean afterValue = lastKind != TokenKind.SIGN || last.equals(")") || last.equals("]");
        switch (sign) {
            case "(" -> {
                if (afterValue && !CALLABLE.contains(last)) {
                    throw refusal("calls " + last + ", which is not among the functions that are known to only read");
                }
                brackets.push(last + sign);
            }
            case "[" -> brackets.push(sign);
            case ")", "]" -> {
                if (brackets.isEmpty() || !brackets.pop().endsWith(sign.equals(")") ? "(" : "[")) {
                    throw refusal("closes a bracket that it did not open");
                }
            }
            case "," -> {
                if (brackets.isEmpty()) {
                    throw refusal("is a list");
                }
            }
            case "." -> {
                // In some dialects, (x).f is a call of f.
                if (lastKind != TokenKind.WORD && lastKind != TokenKind.NAME) {
                    throw refusal("has a dot that follows no name");
                }
            }
            default -> {}
        }
    }

    private static Problem refusal(String cause) {
        return new Problem.Refusal(
                "The condition " + cause + ". It must be one expression on a row's columns, with no subquery.");
    }

    private static Set<String> words(String text) {
        return Pattern.compile("\\s+").splitAsStream(text).collect(Collectors.toUnmodifiableSet());
    }
}
