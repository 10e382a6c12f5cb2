package io.lockstep.ddl.lex;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Locale;

/**
 * A word, literal or symbol of a statement, or a pair of brackets with all that it holds.
 *
 * @param text with quotes and escapes undone; the bare digits of HEX and BITS
 * @param inner what a GROUP holds
 */
public record Token(TokenType type, String text, List<Token> inner) {
    public enum TokenType {
        /** A keyword or an unquoted name. */
        WORD,
        /** A quoted name, or any word after a qualifier's dot. */
        NAME,
        STRING,
        NUMBER,
        HEX,
        BITS,
        SYMBOL,
        /** A quote with no partner, and all that follows it. */
        UNCLOSED,
        /** A pair of brackets. */
        GROUP
    }

    public static Token of(TokenType type, String text) {
        return new Token(type, text, List.of());
    }

    /** The keyword or symbol in upper case; empty for anything else. */
    public String keyword() {
        return type == TokenType.WORD || type == TokenType.SYMBOL ? text.toUpperCase(Locale.ROOT) : "";
    }

    public boolean is(String keyword) {
        return keyword().equals(keyword);
    }

    public boolean isName() {
        return type == TokenType.WORD || type == TokenType.NAME;
    }

    public boolean isGroup() {
        return type == TokenType.GROUP;
    }

    /** Text that reads back as these tokens under the default {@code sql_mode}. */
    public static String sql(List<Token> tokens) {
        return tokens.stream().map(Token::toSql).collect(joining(" "));
    }

    private String toSql() {
        return switch (type) {
            case WORD, NUMBER, SYMBOL, UNCLOSED -> text;
            case NAME -> "`" + text.replace("`", "``") + "`";
            case STRING -> "'" + text.replace("\\", "\\\\").replace("'", "''") + "'";
            case HEX -> "0x" + text;
            case BITS -> "0b" + text;
            case GROUP -> "(" + sql(inner) + ")";
        };
    }
}
