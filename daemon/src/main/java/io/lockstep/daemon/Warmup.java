package io.lockstep.daemon;

import io.lockstep.config.Settings;
import io.lockstep.model.Threads;
import io.lockstep.store.OffsetStore;
import io.lockstep.writer.ClickHouse;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads the state once for nothing, so that ClickHouse's driver loads on a second core while the source's does. */
final class Warmup {
    private static final Logger LOG = LoggerFactory.getLogger(Warmup.class);

    private Warmup() {}

    static void begin(Settings settings) {
        Threads.named("warmup").newThread(() -> read(settings)).start();
    }

    private static void read(Settings settings) {
        try (ClickHouse clickHouse = new ClickHouse(settings.clickHouse())) {
            new OffsetStore(clickHouse, settings).tables();
        } catch (RuntimeException reportedByThePipeline) {
            LOG.debug("The state cannot be read yet", reportedByThePipeline);
        }
    }
}
