package io.lockstep.daemon.service;

import io.lockstep.config.Config;
import io.lockstep.config.load.ConfigLoader;
import io.lockstep.config.load.TelemetryLoader;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Where the configuration comes from, so that it can be read again.
 *
 * @param file null if the environment holds all of it
 */
public record ConfigOrigin(@Nullable Path file, Map<String, String> environment) {
    public Config load() {
        return file == null ? ConfigLoader.fromEnvironment(environment) : ConfigLoader.fromFile(file, environment);
    }

    public TelemetryLoader telemetry() {
        return new TelemetryLoader(file, environment);
    }

    /** Leaves the environment out: it holds passwords. */
    @Override
    public String toString() {
        return file == null ? "the environment" : file.toString();
    }
}
