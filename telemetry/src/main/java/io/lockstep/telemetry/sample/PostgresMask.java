package io.lockstep.telemetry.sample;

/**
 * The SQL with which PostgreSQL itself takes the literals and comments out of a statement. pg_stat_statements leaves
 * them in utility statements, such as ALTER ROLE with its password, and in any whose entry was evicted while it ran.
 * Where the end of a literal is in doubt, all the rest goes with it.
 */
final class PostgresMask {
    /** The longest alternative wins. */
    private static final String TOKEN = String.join(
            "|",
            // What stays: words, quoted names, parameters and punctuation.
            "(?:(?:[A-Za-z_]|[^\\x01-\\x7f])(?:[A-Za-z0-9_$]|[^\\x01-\\x7f])*|\"[^\"]*\"|\\$[0-9]+|[\\s(),.;:=<>+*])+",
            // A backslash before a quote ends the string or not, by a setting of the session that sent it.
            "'(?:[^'\\\\]|''|\\\\[^'])*(?:'|\\\\'.*|\\\\?$)",
            "\\$(?:(?:[A-Za-z_]|[^\\x01-\\x7f])(?:[A-Za-z0-9_]|[^\\x01-\\x7f])*)?\\$.*",
            "[0-9][0-9A-Za-z_.]*",
            "--[^\\n\\r]*",
            // Comments nest, which no regular expression follows.
            "/\\*(?:(?!\\*/|/\\*).)*(?:\\*/|/\\*.*|$)",
            ".");

    /** A setting's value may be a bare word. */
    private static final String SETTING =
            "^(\\s*?(?:(?:ALTER\\s+(?:ROLE|USER|DATABASE|SYSTEM)\\M.*?\\m)?SET)\\M.*?(?:=|\\mTO\\M)).*$";

    private PostgresMask() {}

    /** An expression for the masked text of another. */
    static String of(String text) {
        return """
                (SELECT btrim(regexp_replace(string_agg(CASE WHEN t[1] ~ '^(--|/[*])' THEN ' '
                    WHEN t[1] ~ '^([''0-9]|[$][^0-9])' THEN '?' ELSE t[1] END, '' ORDER BY n), $re$%s$re$, $re$\\1 ?$re$, 'i'))
                FROM regexp_matches(left(%s, %d), $re$%s$re$, 'g') WITH ORDINALITY AS tokens(t, n))""".formatted("(?:" + SETTING + ")", text, StatementSource.MAX_TEXT, TOKEN);
    }
}
