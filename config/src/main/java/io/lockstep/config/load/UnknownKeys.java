package io.lockstep.config.load;

import static io.lockstep.config.load.KeySuggestions.nearest;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reports each key that no reader asked for: a typo, or an {@link InheritedKey}. All readers must have run. */
final class UnknownKeys {
    private static final String EXCLUDE_HINT =
            " Exclusions go in one list under table.exclude.list or column.exclude.list.";

    /** A shorter near miss may be a launcher's or an orchestrator's variable: LOCKSTEP_HOME, LOCKSTEP_API_PORT. */
    private static final int DISTINCT_VARIABLE_LENGTH = ConfigKeys.VARIABLE_PREFIX.length() + 10;

    private static final Pattern MEANS_TO_EXCLUDE = Pattern.compile(
            "(?i)exc?lu[ds]|(black|block|deny).?list|(ignore|skip|omit)d?.?(column|table)|(column|table)s?.?(ignore|skip|omit)");

    private static final Pattern MEANS_TO_HIDE = Pattern.compile(
            "(?is).*(mask|salt|hash\\W|column.*truncate).*|.*\\.where|(databases?|tables?)\\..*(where|filter|condition)s?");
    private static final String HIDE_HINT =
            " Values are hidden by column.mask.hash.v2.ALGORITHM.with.salt.SALT, column.mask.with.N.chars or"
                    + " column.truncate.to.N.chars, and rows by databases.DATABASE.tables.TABLE.where.";

    private final ConfigKeys keys;
    private final ConfigProblems problems;
    private final boolean strict;
    private final List<String> valid;
    private final KeySuggestions suggestions;
    private final Map<String, List<String>> unneededByReason = new LinkedHashMap<>();

    UnknownKeys(ConfigKeys keys, ConfigProblems problems) {
        this.keys = keys;
        this.problems = problems;
        strict = keys.flag("config.keys.strict", false);
        valid = keys.asked().stream()
                .filter(key -> key.equals(ConfigEntry.withoutSalt(key)))
                .toList();
        suggestions = new KeySuggestions(valid);
    }

    void report(Map<String, String> environment) {
        List<ConfigEntry> entries = keys.unasked();
        InheritedKey.exactNames()
                .filter(key -> environment.containsKey(ConfigKeys.variableOf(key)))
                .forEach(key -> InheritedKey.of(key).ifPresent(rule -> reportInherited(key, rule)));
        for (ConfigEntry entry : entries) {
            // A typo in snapshot.mode must not pass as one of the snapshot.* keys that are not needed.
            boolean typo = InheritedKey.exactNames().noneMatch(entry.key()::equals)
                    && nearest(entry.key(), valid).isPresent();
            InheritedKey.of(entry.key())
                    .filter(rule -> !typo)
                    .ifPresentOrElse(rule -> reportInherited(entry.key(), rule), () -> unknown(entry));
        }
        unneededByReason.forEach(
                (reason, names) -> problems.note("Not needed, as " + reason + ": " + String.join(", ", names) + "."));
        misspeltVariables(environment);
    }

    private void reportInherited(String key, InheritedKey rule) {
        if (rule.treatment() == InheritedKey.Treatment.NOT_NEEDED) {
            unneeded(key, rule.reason());
        } else if (keys.text(key)
                .filter(value -> !value.matches("(?i)" + rule.harmless()))
                .isEmpty()) {
            unneeded(key, "Lockstep works that way anyway");
        } else if (rule.treatment() == InheritedKey.Treatment.REFUSED) {
            keys.refuse(key, rule.reason() + ".");
        } else {
            keys.warn(key, "is not followed: " + rule.reason() + ".");
        }
    }

    private void unneeded(String key, String reason) {
        unneededByReason.computeIfAbsent(reason, absent -> new ArrayList<>()).add(key);
    }

    private void unknown(ConfigEntry entry) {
        String key = entry.key();
        if (entry.value().isEmpty() && valid.stream().anyMatch(name -> name.startsWith(key + "."))) {
            return; // A heading in nested YAML, with all its keys commented out.
        }
        Optional<String> typoOf = nearest(key, valid).or(() -> correctedOverride(key));
        if (typoOf.isEmpty() && MEANS_TO_HIDE.matcher(key).matches()) {
            problems.error(entry.label() + " is not a known key." + HIDE_HINT);
            return;
        }
        boolean excludes = MEANS_TO_EXCLUDE.matcher(key).find();
        List<String> meant = correctedOverride(key)
                .map(List::of)
                .orElseGet(() -> excludes && typoOf.isEmpty() ? List.of() : suggestions.of(key));
        String hint = meant.isEmpty() && excludes ? EXCLUDE_HINT : didYouMean(meant);
        errorOrWarning(entry.label() + " is not a known key." + hint, strict || typoOf.isPresent() || excludes);
    }

    private static Optional<String> correctedOverride(String key) {
        return Optional.of(Stream.of(key.split("\\.", -1))
                        .map(part -> nearest(part, OverrideKeys.WORDS).orElse(part))
                        .collect(Collectors.joining(".")))
                .filter(corrected -> OverrideKeys.isKey(corrected) && ConfigEntry.isPlain(corrected));
    }

    private void errorOrWarning(String text, boolean refuse) {
        if (refuse) {
            problems.error(text);
        } else {
            problems.warning(text);
        }
    }

    /** Launchers and orchestrators set other {@code LOCKSTEP_} variables, so only near misses are reported. */
    private void misspeltVariables(Map<String, String> environment) {
        List<String> variables = valid.stream().map(ConfigKeys::variableOf).toList();
        for (String name : new TreeSet<>(environment.keySet())) {
            if (name.startsWith(ConfigKeys.VARIABLE_PREFIX) && !variables.contains(name)) {
                List<String> meant = suggestions.of(name.substring(ConfigKeys.VARIABLE_PREFIX.length())
                        .toLowerCase(Locale.ROOT)
                        .replace('_', '.'));
                String unknown = name + " is not a known variable."
                        + didYouMean(meant.stream().map(ConfigKeys::variableOf).toList());
                if (nearest(name, variables).isPresent()) {
                    errorOrWarning(unknown, name.length() >= DISTINCT_VARIABLE_LENGTH);
                } else if (MEANS_TO_EXCLUDE.matcher(name).find()) {
                    problems.error(name + " is not a known variable." + EXCLUDE_HINT);
                } else if (name.matches("LOCKSTEP_(COLUMN_(MASK|TRUNCATE)_(?!HASH).*|DATABASES_.*_WHERE)")) {
                    problems.error(name + " only overrides a key that is in the configuration. Add that key.");
                } else if (name.startsWith("LOCKSTEP_COLUMN_MASK_HASH")) {
                    problems.error(
                            "A variable's name cannot hold a salt. Put the key in the configuration, with ${NAME} as its salt.");
                } else if (name.matches("LOCKSTEP_(DATABASE|CLICKHOUSE)_.*")
                        && !meant.isEmpty()
                        && meant.stream().noneMatch(keys.inEffect()::containsKey)) {
                    problems.warning(unknown);
                }
            }
        }
    }

    private static String didYouMean(List<String> names) {
        return names.isEmpty() ? "" : " Did you mean " + String.join(" or ", names) + "?";
    }
}
