package io.lockstep.ddl.lex;

import io.lockstep.ddl.lex.Token.TokenType;
import java.util.HashSet;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Cuts text into tokens as MySQL does under a {@code sql_mode}, in linear time. It opens versioned comments. */
public final class Lexer {
    private static final String LETTER = "[\\w$\\x{80}-\\x{10FFFF}]";
    private static final Pattern WORD = Pattern.compile(LETTER + "++");
    private static final Pattern NUMBER = Pattern.compile(
            "(?:\\d++\\.\\d*+|\\.\\d++)(?:[eE][-+]?\\d++)?|\\d++[eE][-+]?\\d++|\\d++(?!" + LETTER + ")");
    private static final Pattern HEX = Pattern.compile("[xX]'(\\p{XDigit}*+)'|0x(\\p{XDigit}++)(?!" + LETTER + ")");
    private static final Pattern BITS = Pattern.compile("[bB]'([01]*+)'|0b([01]++)(?!" + LETTER + ")");
    private static final Pattern BLANK = Pattern.compile("\\s++|(?:#|--(?=[\\x00-\\x20]|\\z))[^\\n]*+");
    private static final Pattern VERSIONED = Pattern.compile("/\\*!(\\d{6}(?=\\s)|\\d{5})?");

    /** MariaDB opens comments of its own too, and none that names a version of MySQL from 5.7 on. */
    private static final Pattern MARIADB_VERSIONED =
            Pattern.compile("/\\*(?:M!|!(?!(?:50[7-9]|5[1-9]\\d|[6-9]\\d\\d)\\d\\d(?!\\d)))(\\d{5,6})?");

    private final String sql;
    private final Pattern versioned;
    private final long sqlMode;
    private final int serverVersion;
    private final Matcher matcher;
    private int at;
    private int count;
    private int nameEnd = -1;
    private int qualifierEnd = -1;
    private boolean inVersionedComment;

    public Lexer(String sql, long sqlMode, int serverVersion) {
        this(sql, sqlMode, serverVersion, false);
    }

    public Lexer(String sql, long sqlMode, int serverVersion, boolean mariaDb) {
        this.versioned = mariaDb ? MARIADB_VERSIONED : VERSIONED;
        this.sql = sql;
        this.sqlMode = sqlMode;
        this.serverVersion = serverVersion;
        this.matcher = WORD.matcher(sql);
    }

    /** Null at the end. It never fails: what MySQL would refuse comes out as a token that nothing accepts. */
    public @Nullable Token next() {
        skipBlanks();
        if (at == sql.length()) {
            return null;
        }
        count++;
        boolean qualifies = at == nameEnd && sql.charAt(at) == '.';
        Token token = qualifies ? symbol() : read();
        if (qualifies) {
            qualifierEnd = at;
        } else if (token.isName()) {
            nameEnd = at;
        }
        return token;
    }

    /** Over the next few tokens: enough for a verb, its modifiers, a qualified name and the word after its alias. */
    public TokenCursor head() {
        return new TokenCursor(Stream.generate(this::next)
                .limit(16)
                .takeWhile(Objects::nonNull)
                .toList());
    }

    /** Passes over each of MariaDB's {@code SET STATEMENT ... FOR}, and returns the variables' names and values. */
    public Set<String> skipStatementVariables() {
        Set<String> words = new HashSet<>();
        while (takeSetStatement()) {
            int depth = 0;
            for (Token next = next(); next != null && !(depth == 0 && next.is("FOR")); next = next()) {
                depth += next.is("(") ? 1 : next.is(")") ? -1 : 0;
                words.add(next.text().toLowerCase(Locale.ROOT));
            }
        }
        return words;
    }

    private boolean takeSetStatement() {
        skipBlanks();
        int start = at;
        boolean wasInComment = inVersionedComment;
        if (takeWord("SET") && takeWord("STATEMENT")) {
            return true;
        }
        at = start;
        inVersionedComment = wasInComment;
        return false;
    }

    private boolean takeWord(String word) {
        skipBlanks();
        return take(WORD) && matcher.group().equalsIgnoreCase(word);
    }

    /** How many tokens it has given. */
    int count() {
        return count;
    }

    private Token read() {
        char first = sql.charAt(at);
        if (first == '`' || first == '"' || first == '\'') {
            boolean name = first == '`' || (first == '"' && SqlMode.ANSI_QUOTES.in(sqlMode));
            return quoted(first, name ? TokenType.NAME : TokenType.STRING);
        }
        if (first == '[' && SqlMode.MSSQL.in(sqlMode)) {
            return quoted(']', TokenType.NAME);
        }
        // After a qualifier, digits and reserved words are names too.
        if (at == qualifierEnd && take(WORD)) {
            return Token.of(TokenType.NAME, matcher.group());
        }
        if ("0xX".indexOf(first) >= 0 && take(HEX)) {
            return digits(TokenType.HEX);
        }
        if ("0bB".indexOf(first) >= 0 && take(BITS)) {
            return digits(TokenType.BITS);
        }
        if ((first == '.' || Character.isDigit(first)) && take(NUMBER)) {
            return Token.of(TokenType.NUMBER, matcher.group());
        }
        return take(WORD) ? Token.of(TokenType.WORD, matcher.group()) : symbol();
    }

    private Token digits(TokenType type) {
        return Token.of(type, matcher.group(matcher.group(1) == null ? 2 : 1));
    }

    private Token symbol() {
        return Token.of(TokenType.SYMBOL, String.valueOf(sql.charAt(at++)));
    }

    private Token quoted(char quote, TokenType type) {
        boolean escapes = type == TokenType.STRING && !SqlMode.NO_BACKSLASH_ESCAPES.in(sqlMode);
        StringBuilder text = new StringBuilder();
        at++;
        while (at < sql.length()) {
            char next = sql.charAt(at++);
            if (next == '\\' && escapes && at < sql.length()) {
                text.append(unescape(sql.charAt(at++)));
            } else if (next != quote) {
                text.append(next);
            } else if (at < sql.length() && sql.charAt(at) == quote) {
                text.append(sql.charAt(at++));
            } else {
                return Token.of(type, text.toString());
            }
        }
        return Token.of(TokenType.UNCLOSED, String.valueOf(quote));
    }

    private static String unescape(char escaped) {
        return switch (escaped) {
            case '0' -> "\0";
            case 'b' -> "\b";
            case 'n' -> "\n";
            case 'r' -> "\r";
            case 't' -> "\t";
            case 'Z' -> "\032";
            case '%', '_' -> "\\" + escaped;
            default -> String.valueOf(escaped);
        };
    }

    private void skipBlanks() {
        while (true) {
            if (sql.startsWith("/*", at) && take(versioned)) {
                if (matcher.group(1) == null || Integer.parseInt(matcher.group(1)) <= serverVersion) {
                    inVersionedComment = true;
                } else {
                    skipComment(true);
                }
            } else if (sql.startsWith("/*", at)) {
                at += 2;
                skipComment(false);
            } else if (inVersionedComment && sql.startsWith("*/", at)) {
                at += 2;
                inVersionedComment = false;
            } else if (!take(BLANK)) {
                return;
            }
        }
    }

    /** Only a versioned comment may hold other comments. */
    private void skipComment(boolean nests) {
        while (at < sql.length() && !sql.startsWith("*/", at)) {
            if (nests && sql.startsWith("/*", at)) {
                at += 2;
                skipComment(false);
            } else {
                at++;
            }
        }
        at = Math.min(at + 2, sql.length());
    }

    private boolean take(Pattern pattern) {
        boolean found = matcher.usePattern(pattern).region(at, sql.length()).lookingAt();
        if (found) {
            at = matcher.end();
        }
        return found;
    }
}
