package io.lockstep.config.filter;

import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;

/**
 * One entry of an exclude list. An entry that fails to match leaks data, so it is read in every way that it may be
 * meant: as a regular expression, as a plain or quoted name, with {@code *} or {@code %} as a wildcard, and
 * unqualified.
 */
public record Exclusion(String text, Pattern asWritten, Pattern asName) {
    private static final int FLAGS = Pattern.CASE_INSENSITIVE | Pattern.UNICODE_CASE | Pattern.DOTALL;
    /** A negated pattern would match every short form of a name, so it is tried on the full name only. */
    private static final Pattern NEGATION = Pattern.compile("\\(\\?<?!|\\[\\^");

    private static final Pattern SEPARATOR = Pattern.compile("(?<!\\\\)\\.(?![*+?{])");
    private static final Pattern WILDCARD = Pattern.compile("(?<=(?<!\\\\)\\w)\\*|%");
    /** A name may hold a space. But where a further name follows it, or no qualifier came first, a comma is missing. */
    private static final Pattern RUN_TOGETHER = Pattern.compile("[^.]*\\s.*|.*\\s.*\\..*|.*;.*", Pattern.DOTALL);

    private static Exclusion parse(String text) {
        String name = text.replaceAll("[\"`]|^'|'$", "").replace("\\\\.", "\\.").replaceAll("\\s*(\\\\?\\.)\\s*", "$1");
        // Here a dot only separates, or orders.customer_email would fall under customer.email.
        String regex =
                WILDCARD.matcher(SEPARATOR.matcher(name).replaceAll("\\\\.")).replaceAll(".*");
        String literal = Pattern.quote(name.replace("\\.", "."));
        String either = NEGATION.matcher(name).find() ? literal : literal + "|" + regex;
        return new Exclusion(text, Pattern.compile(text, FLAGS), Pattern.compile(either, FLAGS));
    }

    /** Matches this full name and no other. */
    static Exclusion exactly(String name) {
        Pattern literal = Pattern.compile(Pattern.quote(name), FLAGS);
        return new Exclusion(name, literal, literal);
    }

    /** Nothing for a text that is no regular expression, or that looks like several entries. */
    public static Optional<Exclusion> of(String text) {
        String unquoted =
                text.replaceAll("\"[^\"]*\"|`[^`]*`|\\[[^]]*]|\\\\[ ;]", "_").replaceAll("\\s*(\\\\?\\.)\\s*", ".");
        try {
            return RUN_TOGETHER.matcher(unquoted).matches() ? Optional.empty() : Optional.of(parse(text));
        } catch (PatternSyntaxException e) {
            return Optional.empty();
        }
    }

    /** Takes the ways to write one name, with the full name first. */
    public boolean matches(List<String> nameForms) {
        return asWritten.matcher(nameForms.get(0)).matches()
                || nameForms.stream().anyMatch(asName.asMatchPredicate());
    }

    /** Whether it names something with this prefix literally, rather than through a wildcard. */
    boolean beginsWith(List<String> nameForms) {
        return nameForms.stream().anyMatch(start -> matchesPrefix(start) && !matchesPrefix(start + "\0"));
    }

    private boolean matchesPrefix(String start) {
        Matcher matcher = asName.matcher(start);
        return matcher.matches() || matcher.hitEnd();
    }

    @Override
    public String toString() {
        return "Exclusion[" + text + "]";
    }
}
