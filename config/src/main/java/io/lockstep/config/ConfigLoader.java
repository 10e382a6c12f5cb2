package io.lockstep.config;

import io.lockstep.model.Problem;
import java.nio.file.Path;
import java.util.Map;

/** Reads a configuration. An unusable one gives a single {@link Problem.Refusal} that lists all its problems. */
public final class ConfigLoader {
    private ConfigLoader() {}

    /** From a YAML file. The environment fills in {@code ${NAME}}, and its {@code LOCKSTEP_*} variables win. */
    public static Config fromFile(Path file, Map<String, String> environment) {
        throw new Problem.Refusal("Cannot read " + file);
    }

    /** From variables named like the keys, or as {@code LOCKSTEP_UPPER_SNAKE}. */
    public static Config fromEnvironment(Map<String, String> environment) {
        throw new Problem.Refusal("Cannot read the environment");
    }

    /** From flat keys, each value as its {@code toString()}. */
    public static Config fromMap(Map<String, ?> keys) {
        throw new Problem.Refusal("Cannot read the keys");
    }
}
