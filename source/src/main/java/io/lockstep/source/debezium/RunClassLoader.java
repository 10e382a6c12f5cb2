package io.lockstep.source.debezium;

import java.util.Map;
import java.util.Optional;

/**
 * Carries one run's offset and tap. Debezium builds its plug-ins by name and gives them only strings, but every thread
 * of a run inherits its class loader, so several runs can share a JVM with no global registry.
 */
final class RunClassLoader extends ClassLoader {
    final Map<String, Object> offset;
    final EmbeddedConnector.Tap tap;

    RunClassLoader(Map<String, Object> offset, EmbeddedConnector.Tap tap) {
        super(RunClassLoader.class.getClassLoader());
        this.offset = Map.copyOf(offset);
        this.tap = tap;
    }

    static Optional<RunClassLoader> current() {
        return Thread.currentThread().getContextClassLoader() instanceof RunClassLoader loader
                ? Optional.of(loader)
                : Optional.empty();
    }
}
