package io.lockstep.daemon;

import io.lockstep.config.ServiceSettings;
import io.lockstep.model.concurrent.Threads;
import java.net.URI;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.core.LoggerContext;
import org.apache.logging.log4j.core.config.Configurator;

/** Applies {@code log.level} and {@code log.format} on top of {@code log4j2.properties}. */
final class Logging {
    private Logging() {}

    /** That takes as long as reading the command line and the configuration. Nothing may log before {@link #apply}. */
    static void startInBackground() {
        Threads.named("logging").newThread(Logging::start).start();
    }

    /** Log4j itself would let a second caller go on while the first still configures it. */
    private static synchronized void start() {
        LoggerContext.getContext(false);
    }

    static void apply(ServiceSettings service) {
        start();
        if (service.jsonLogs()) {
            Configurator.reconfigure(URI.create("classpath:log4j2-json.properties"));
        }
        Level level = Level.valueOf(service.logLevel().name());
        Configurator.setLevel("io.lockstep", level);
        // Never lower than this: at DEBUG the drivers print rows and credentials.
        if (level.isLessSpecificThan(Level.DEBUG)) {
            Configurator.setRootLevel(level.equals(Level.DEBUG) ? Level.WARN : Level.INFO);
        }
    }
}
