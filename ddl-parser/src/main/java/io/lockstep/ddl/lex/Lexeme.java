package io.lockstep.ddl.lex;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Locale;

/**
 * A piece of a statement.
 *
 * @param text with quotes and escapes undone; the bare digits of HEX and BITS
 * @param inner what a GROUP or an OPAQUE holds
 */
public record Lexeme(TokenType type, String text, List<Lexeme> inner) {
    public enum TokenType {
        /** A keyword or an unquoted name. */
        WORD,
        NAME,
        STRING,
        NUMBER,
        HEX,
        BITS,
        SYMBOL,
        /** A quote with no partner, and all that follows it. */
        UNCLOSED,
        /** A pair of brackets. */
        GROUP,
        /** An expression or a default value, which the grammar does not look into. */
        OPAQUE
    }

    public static Lexeme of(TokenType kind, String text) {
        return new Lexeme(kind, text, List.of());
    }

    public static Lexeme holding(TokenType kind, List<Lexeme> inner) {
        return new Lexeme(kind, "", inner);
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

    /** Text that reads back as these lexemes under the default {@code sql_mode}. */
    public static String sql(List<Lexeme> lexemes) {
        return lexemes.stream().map(Lexeme::spelling).collect(joining(" "));
    }

    private String spelling() {
        return switch (type) {
            case WORD, NUMBER, SYMBOL, UNCLOSED -> text;
            case NAME -> "`" + text.replace("`", "``") + "`";
            case STRING -> "'" + text.replace("\\", "\\\\").replace("'", "''") + "'";
            case HEX -> "0x" + text;
            case BITS -> "0b" + text;
            case GROUP -> "(" + sql(inner) + ")";
            case OPAQUE -> sql(inner);
        };
    }
}
