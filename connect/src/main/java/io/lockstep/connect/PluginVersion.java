package io.lockstep.connect;

import java.util.Objects;

/** The version that the connectors and their tasks report to Connect. */
public final class PluginVersion {
    private PluginVersion() {}

    public static String get() {
        return Objects.requireNonNullElse(PluginVersion.class.getPackage().getImplementationVersion(), "0");
    }
}
