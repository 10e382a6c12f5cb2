package io.lockstep.writer.sql;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The tokenizer for ClickHouse's SQL. A token is a word, a quoted name or string, a symbol, or a pair of brackets with
 * all that is between them.
 *
 * @param tokens each with the white space before it, so that no text is lost
 */
public record SqlTokens(List<String> tokens) {
    /** ClickHouse prints a whole float as {@code 1.}, and that dot is no operator. */
    private static final Pattern LEXEME = Pattern.compile(
            "'(?:[^'\\\\]++|\\\\.)*+'|`(?:[^`\\\\]++|\\\\.)*+`|\\d++\\.(?!\\w)|\\w++|\\S", Pattern.DOTALL);

    private static final Pattern BEFORE_OPERAND = Pattern.compile("\\W|AND|OR|IN|I?LIKE|AS|BY|KEY|WHERE|SET");

    public static SqlTokens of(String sql) {
        List<String> tokens = new ArrayList<>();
        int start = 0;
        int depth = 0;
        for (Matcher lexeme = LEXEME.matcher(sql); lexeme.find(); ) {
            char first = sql.charAt(lexeme.start());
            depth += first == '(' || first == '[' ? 1 : depth > 0 && (first == ')' || first == ']') ? -1 : 0;
            if (depth == 0) {
                tokens.add(sql.substring(start, lexeme.end()));
                start = lexeme.end();
            }
        }
        if (depth > 0) {
            tokens.add(sql.substring(start));
        }
        return new SqlTokens(tokens);
    }

    /** The empty string past the end. */
    public String get(int index) {
        return index < tokens.size() ? tokens.get(index).strip() : "";
    }

    public boolean has(int index, String... expected) {
        return IntStream.range(0, expected.length).allMatch(i -> get(index + i).equals(expected[i]));
    }

    int size() {
        return tokens.size();
    }

    String raw(int from, int to) {
        return from < to ? String.join("", tokens.subList(from, to)) : "";
    }

    public String text(int from, int to) {
        return raw(from, to).strip();
    }

    public String textFrom(int from) {
        return text(from, tokens.size());
    }

    /**
     * The index of the keyword that ends the expression at {@code from}, or else the number of tokens. ClickHouse does
     * not quote a column named like a keyword, so a word counts only where no operand is due.
     */
    public int findKeyword(int from, Set<String> keywords) {
        boolean operandDue = true;
        for (int index = from; index < size(); index++) {
            String token = get(index);
            if (!operandDue && keywords.contains(token)) {
                return index;
            }
            boolean operand = operandDue && isName(token);
            operandDue = token.equals("NOT")
                    || (!operand && BEFORE_OPERAND.matcher(token).matches());
        }
        return size();
    }

    /** The parts between separators, without empty ones. */
    public List<String> split(String separator) {
        List<String> parts = new ArrayList<>();
        for (int start = 0, end = 0; end <= tokens.size(); end++) {
            if (end == tokens.size() || get(end).equals(separator)) {
                parts.add(text(start, end));
                start = end + 1;
            }
        }
        parts.removeIf(String::isEmpty);
        return parts;
    }

    /** The items in the first pair of parentheses; none if there is no such pair. */
    public List<String> arguments() {
        return tokens.stream()
                .map(String::strip)
                .filter(token -> token.startsWith("(") && token.endsWith(")"))
                .limit(1)
                .flatMap(pair -> of(pair.substring(1, pair.length() - 1)).split(",").stream())
                .toList();
    }

    /** The expressions of a sorting or partition key, with or without parentheses. */
    public static List<String> keyParts(String key) {
        SqlTokens all = of(key);
        int last = all.has(0, "tuple") ? 1 : 0;
        boolean wrapped = all.size() == last + 1
                && all.get(last).startsWith("(")
                && key.strip().endsWith(")");
        return wrapped ? all.arguments() : all.split(",");
    }

    /** Every word of an expression that could name a column. */
    public static Set<String> names(String expression) {
        return LEXEME.matcher(expression)
                .results()
                .filter(lexeme -> isColumn(expression, lexeme))
                .map(lexeme -> Sql.unquote(lexeme.group()))
                .collect(Collectors.toSet());
    }

    public static String rename(String expression, Map<String, String> renames) {
        return LEXEME.matcher(expression).replaceAll(lexeme -> {
            String to = isColumn(expression, lexeme) ? renames.get(Sql.unquote(lexeme.group())) : null;
            return Matcher.quoteReplacement(to == null ? lexeme.group() : Sql.quote(to));
        });
    }

    private static boolean isColumn(String expression, MatchResult lexeme) {
        return lexeme.group().startsWith("`") || (isName(lexeme.group()) && !expression.startsWith("(", lexeme.end()));
    }

    private static boolean isName(String token) {
        return token.charAt(0) == '_' || Character.isLetter(token.charAt(0));
    }
}
