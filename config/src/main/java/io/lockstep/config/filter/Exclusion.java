package io.lockstep.config.filter;

import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;

/**
 * One entry of an exclude list. One that is passed over leaks data, so it is read in every way that it may be meant: as a
 * regular expression, as a plain or quoted name, with {@code *} or {@code %} as a wildcard, and without its qualifiers.
 */
public final class Exclusion {
    private static final int FLAGS = Pattern.CASE_INSENSITIVE | Pattern.UNICODE_CASE | Pattern.DOTALL;
    /** What it does not name, it matches. Every short form of a name would be such a thing. */
    private static final Pattern NEGATION = Pattern.compile("\\(\\?<?!|\\[\\^");

    private static final Pattern SEPARATOR = Pattern.compile("(?<!\\\\)\\.(?![*+?{])");
    private static final Pattern WILDCARD = Pattern.compile("(?<=(?<!\\\\)\\w)\\*|%");
    /** A name may hold a space. But where a further name follows it, or no qualifier came first, a comma is missing. */
    private static final Pattern RUN_TOGETHER = Pattern.compile("[^.]*\\s.*|.*\\s.*\\..*|.*;.*", Pattern.DOTALL);

    private final String text;
    private final Pattern asWritten;
    private final Pattern asName;

    private Exclusion(String text, Pattern pattern) {
        this.text = text;
        asWritten = pattern;
        asName = pattern;
    }

    private Exclusion(String text) {
        this.text = text;
        asWritten = Pattern.compile(text, FLAGS);
        String name = text.replaceAll("[\"`]|^'|'$", "").replace("\\\\.", "\\.").replaceAll("\\s*(\\\\?\\.)\\s*", "$1");
        // Here a dot only separates, or orders.customer_email would fall under customer.email.
        String regex =
                WILDCARD.matcher(SEPARATOR.matcher(name).replaceAll("\\\\.")).replaceAll(".*");
        asName = Pattern.compile(
                Pattern.quote(name.replace("\\.", "."))
                        + (NEGATION.matcher(name).find() ? "" : "|" + regex),
                FLAGS);
    }

    /** Of one full name, and no other. */
    static Exclusion exactly(String name) {
        return new Exclusion(name, Pattern.compile(Pattern.quote(name), FLAGS));
    }

    /** Nothing for a text that is no regular expression, or that looks like several entries. */
    public static Optional<Exclusion> of(String text) {
        String unquoted =
                text.replaceAll("\"[^\"]*\"|`[^`]*`|\\[[^]]*]|\\\\[ ;]", "_").replaceAll("\\s*(\\\\?\\.)\\s*", ".");
        try {
            return RUN_TOGETHER.matcher(unquoted).matches() ? Optional.empty() : Optional.of(new Exclusion(text));
        } catch (PatternSyntaxException e) {
            return Optional.empty();
        }
    }

    /** The first spelling is the full name. */
    public boolean matches(List<String> spellings) {
        return asWritten.matcher(spellings.get(0)).matches()
                || spellings.stream().anyMatch(asName.asMatchPredicate());
    }

    /** Whether it spells out a name that begins so, rather than leaving that part open. */
    boolean beginsWith(List<String> spellings) {
        return spellings.stream().anyMatch(start -> mayGoOn(start) && !mayGoOn(start + "\0"));
    }

    private boolean mayGoOn(String start) {
        Matcher matcher = asName.matcher(start);
        return matcher.matches() || matcher.hitEnd();
    }

    public String text() {
        return text;
    }

    @Override
    public String toString() {
        return "Exclusion[" + text + "]";
    }
}
