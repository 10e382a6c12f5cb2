package io.lockstep.ddl;

import java.util.regex.Pattern;

/** Takes the passwords out of a statement that is to be shown or kept. */
public final class Passwords {
    private static final String QUOTED =
            "(?:'(?:[^'\\\\]++|\\\\.|'')*+'?|\"(?:[^\"\\\\]++|\\\\.|\"\")*+\"?|0x\\p{XDigit}++)";
    private static final String GAP = "(?:\\s++|/\\*(?:(?!\\*/).){0,200}+\\*/|[=(]|_\\w++|[nNxX](?='))*+";

    /** A table's CONNECTION, an account's secret, and an engine's option inside a comment, where quotes may be escaped. */
    private static final Pattern LITERAL = Pattern.compile(
            "(\\b(?:CONNECTION|ENGINE_ATTRIBUTE|SECONDARY_ENGINE_ATTRIBUTE|\\w{0,12}PASSWORD|IDENTIFIED(?:\\s++WITH\\s++\\S++)?\\s++(?:BY|AS))\\b"
                    + GAP + ")\\\\?" + QUOTED,
            Pattern.CASE_INSENSITIVE | Pattern.DOTALL);

    /** As in a URL, or among the pairs of a connection string. */
    private static final Pattern INLINE = Pattern.compile(
            "(://[^/:@\\s'\"]*+:)[^\\s'\"]{1,200}(?=@)|(\\b(?:password|pwd)=)[^\\s;&'\"]++", Pattern.CASE_INSENSITIVE);

    private Passwords() {}

    public static String hide(String sql) {
        return INLINE.matcher(LITERAL.matcher(sql).replaceAll("$1'***'")).replaceAll("$1$2***");
    }
}
