package io.lockstep.config.load;

import io.lockstep.config.Config;
import io.lockstep.config.ServiceSettings;
import io.lockstep.config.Settings;
import io.lockstep.config.Takeover;
import io.lockstep.config.filter.Selector;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Reads a configuration. An unusable one gives a single {@link Problem.Refusal} that lists all its problems. */
public final class ConfigLoader {
    /** Variables with a dot are taken for keys, as are the few keys without one. */
    private static final Pattern KEY_LIKE = Pattern.compile("[a-z].*\\..*|name|ignore_delete|skip_replica_start");

    private ConfigLoader() {}

    /** From a YAML file. The environment fills in {@code ${NAME}}, and its {@code LOCKSTEP_*} variables win. */
    public static Config fromFile(Path file, Map<String, String> environment) {
        ConfigProblems problems = new ConfigProblems();
        List<ConfigEntry> entries = YamlFile.read(file, problems);
        String subject = "The configuration in " + file;
        if (entries.isEmpty()) {
            problems.refuseIfUnusable(subject);
        }
        return load(subject, entries, new Interpolator(environment, file.resolveSibling(""), problems));
    }

    /** From variables named like the keys, or as {@code LOCKSTEP_UPPER_SNAKE}. */
    public static Config fromEnvironment(Map<String, String> environment) {
        return load(
                "The configuration in the environment",
                keysAmong(environment),
                new Interpolator(environment, Path.of(""), new ConfigProblems()));
    }

    /** From flat keys, each value as its {@code toString()}. */
    public static Config fromMap(Map<String, ?> keys) {
        return load("The configuration", entries(keys), new Interpolator(Map.of(), Path.of(""), new ConfigProblems()));
    }

    /** From flat keys that are yet to be written to {@code file}. */
    public static Config fromDraft(Map<String, String> keys, Path file, Map<String, String> environment) {
        return load(
                "The configuration",
                entries(keys),
                new Interpolator(environment, file.resolveSibling(""), new ConfigProblems()));
    }

    /** From a connector's keys. Only {@code variables} fill in {@code ${NAME}}, and no file is read for a reference. */
    public static Config fromConnector(Map<String, String> keys, Map<String, String> variables) {
        return load("The configuration", entries(keys), new Interpolator(variables, null, new ConfigProblems()));
    }

    static List<ConfigEntry> keysAmong(Map<String, String> environment) {
        return entries(environment).stream()
                .filter(entry -> KEY_LIKE.matcher(entry.key()).matches())
                .toList();
    }

    private static List<ConfigEntry> entries(Map<String, ?> keys) {
        return keys.entrySet().stream()
                .map(entry -> new ConfigEntry(entry.getKey(), String.valueOf(entry.getValue()), ""))
                .sorted(Comparator.comparing(ConfigEntry::key))
                .toList();
    }

    private static Config load(String subject, List<ConfigEntry> entries, Interpolator interpolator) {
        ConfigProblems problems = interpolator.problems();
        ConfigKeys keys = new ConfigKeys(entries, interpolator);
        TakeoverKeys takeoverKeys = new TakeoverKeys(keys);
        boolean altinity = takeoverKeys.isAltinity();
        if (altinity) {
            keys.stripQuotes();
        }
        List<Selector> selectors = new ArrayList<>();
        Settings settings = new PipelineKeys(keys, altinity).read(selectors::add);
        ServiceSettings service = ServiceKeys.read(keys);
        Takeover takeover = takeoverKeys.read(settings.clickHouse());
        keys.passOver(keys.matching(TelemetryKeys.OWN));
        new UnknownKeys(keys, problems).report(interpolator.environment());
        problems.refuseIfUnusable(subject);
        return new Config(
                settings,
                service,
                altinity ? takeover : null,
                problems.warnings(),
                problems.notes(),
                keys.inEffect(),
                List.copyOf(selectors));
    }
}
