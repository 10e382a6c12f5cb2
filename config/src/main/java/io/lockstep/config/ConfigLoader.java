package io.lockstep.config;

import java.nio.file.Path;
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
        Remarks remarks = new Remarks();
        List<Entry> entries = YamlFile.read(file, remarks);
        String subject = "The configuration in " + file;
        if (entries.isEmpty()) {
            remarks.refuseIfUnusable(subject);
        }
        return load(subject, entries, new References(environment, file.resolveSibling(""), remarks));
    }

    /** From variables named like the keys, or as {@code LOCKSTEP_UPPER_SNAKE}. */
    public static Config fromEnvironment(Map<String, String> environment) {
        List<Entry> entries = entries(environment).stream()
                .filter(entry -> KEY_LIKE.matcher(entry.key()).matches())
                .toList();
        return load(
                "The configuration in the environment",
                entries,
                new References(environment, Path.of(""), new Remarks()));
    }

    /** From flat keys, each value as its {@code toString()}. */
    public static Config fromMap(Map<String, ?> keys) {
        return load("The configuration", entries(keys), new References(Map.of(), Path.of(""), new Remarks()));
    }

    private static List<Entry> entries(Map<String, ?> keys) {
        return keys.entrySet().stream()
                .map(entry -> new Entry(entry.getKey(), String.valueOf(entry.getValue()), ""))
                .sorted(Comparator.comparing(Entry::key))
                .toList();
    }

    private static Config load(String subject, List<Entry> entries, References references) {
        Remarks remarks = references.remarks();
        Keys keys = new Keys(entries, references, remarks);
        TakeoverKeys takeoverKeys = new TakeoverKeys(keys);
        boolean altinity = takeoverKeys.isAltinity();
        if (altinity) {
            keys.stripQuotes();
        }
        Settings settings = new PipelineKeys(keys, altinity).read();
        ServiceSettings service = ServiceKeys.read(keys);
        Takeover takeover = takeoverKeys.read(settings.clickHouse());
        new Leftovers(keys, remarks).account(references.environment());
        remarks.refuseIfUnusable(subject);
        return new Config(
                settings,
                service,
                altinity ? takeover : null,
                remarks.warnings(),
                remarks.notes(),
                keys.inEffect(),
                new OverrideKeys(keys, settings.source(), settings.naming()).selectors());
    }
}
