package io.lockstep.config.load;

import io.lockstep.config.text.Secret;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;

/**
 * The keys that were given, read by type. A bad value is reported and gives the default, so that reading goes on.
 *
 * <p>The valid keys are those that get asked for, so a reader asks for all of its keys whatever their values. Messages
 * never repeat a value, since any might be a misplaced secret.
 */
final class ConfigKeys {
    static final String VARIABLE_PREFIX = "LOCKSTEP_";

    private final Map<String, ConfigEntry> given = new LinkedHashMap<>();
    private final Set<String> asked = new TreeSet<>();
    private final Map<String, Secret> inEffect = new HashMap<>();
    private final Interpolator interpolator;
    private final ConfigProblems problems;
    private boolean stripQuotes;

    ConfigKeys(List<ConfigEntry> entries, Interpolator interpolator) {
        this.interpolator = interpolator;
        this.problems = interpolator.problems();
        for (ConfigEntry entry : entries) {
            ConfigEntry earlier = given.put(entry.key(), entry);
            if (earlier == null || earlier.value().equals(entry.value())) {
                continue;
            }
            String twice = entry.label() + " is also set on " + earlier.origin();
            if (entry.key().matches(".*\\.exclude\\.list|column\\.(mask|truncate)\\..*")) {
                problems.error(twice + ". Put all its names in one list.");
            } else if (entry.key().endsWith(".where")) {
                problems.error(twice + ". Join the conditions with AND or OR.");
            } else {
                problems.warning(twice + "; the later one counts.");
            }
        }
    }

    static String variableOf(String key) {
        return VARIABLE_PREFIX + key.toUpperCase(Locale.ROOT).replace('.', '_');
    }

    /** Altinity's connector drops double quotes, so its users' values may come wrapped in a second pair. */
    void stripQuotes() {
        stripQuotes = true;
    }

    private Optional<ConfigEntry> entry(String key) {
        String variable = variableOf(key);
        return Optional.ofNullable(interpolator.environment().get(variable))
                .map(value -> new ConfigEntry(key, value, variable))
                .or(() -> Optional.ofNullable(given.get(key)));
    }

    /** The value exactly as given, even if empty. */
    Optional<String> verbatim(String key) {
        asked.add(key);
        Optional<String> value = entry(key).map(interpolator::expand).map(this::unquote);
        value.ifPresent(text -> inEffect.put(key, new Secret(text)));
        return value;
    }

    /** Fills in the references in a part of a key's name. */
    String expand(String key, String part) {
        return interpolator.expand(
                new ConfigEntry(key, part, entry(key).map(ConfigEntry::origin).orElse("")));
    }

    private String unquote(String value) {
        return stripQuotes ? value.replaceFirst("(?s)\\A\"(.*)\"\\z", "$1") : value;
    }

    /** An empty value counts as none. */
    Optional<String> text(String key) {
        return verbatim(key).map(String::strip).filter(value -> !value.isEmpty());
    }

    String required(String key, String meaning) {
        Optional<String> value = text(key);
        if (value.isEmpty()) {
            problems.error(key + " is missing. Set it to " + meaning + ".");
        }
        return value.orElse("");
    }

    Secret secret(String key) {
        return new Secret(verbatim(key).orElse(""));
    }

    <T> Optional<T> parsed(String key, Format<T> format) {
        return text(key).flatMap(value -> {
            Optional<T> result = format.parser().apply(value);
            if (result.isEmpty()) {
                refuse(key, "must be " + format.expected() + ".");
            }
            return result;
        });
    }

    boolean flag(String key, boolean otherwise) {
        return parsed(key, Format.FLAG).orElse(otherwise);
    }

    int number(String key, int min, int max, int otherwise) {
        return parsed(key, Format.number(min, max)).orElse(otherwise);
    }

    /** These are another command's, and so not unknown. */
    void passOver(Collection<String> others) {
        asked.addAll(others);
    }

    /** The given keys that nothing has asked for yet. */
    List<ConfigEntry> unasked() {
        return given.values().stream()
                .filter(entry -> !asked.contains(entry.key()))
                .toList();
    }

    List<String> matching(Pattern pattern) {
        return given.keySet().stream().filter(pattern.asMatchPredicate()).toList();
    }

    Set<String> asked() {
        return Collections.unmodifiableSet(asked);
    }

    Map<String, Secret> inEffect() {
        return Map.copyOf(inEffect);
    }

    void refuse(String key, String why) {
        problems.error(label(key) + " " + why);
    }

    void warn(String key, String why) {
        problems.warning(label(key) + " " + why);
    }

    private String label(String key) {
        return entry(key).map(ConfigEntry::label).orElse(key);
    }
}
