package io.lockstep.connect.pipeline;

import java.util.Map;

/**
 * What one task runs.
 *
 * @param keys the daemon's configuration
 * @param variables what fills in {@code ${NAME}} there
 * @param onHalt {@code fail} or {@code wait}
 */
public record HostedPipeline(Map<String, String> keys, Map<String, String> variables, String onHalt) {
    String name() {
        return keys.getOrDefault("name", "lockstep");
    }

    boolean waitsOnHalt() {
        return onHalt.equalsIgnoreCase("wait");
    }

    /** Leaves the keys out: they hold passwords. */
    @Override
    public String toString() {
        return name();
    }
}
