package io.lockstep.daemon.service;

import io.lockstep.config.Config;
import io.lockstep.config.Settings;
import io.lockstep.config.Takeover;
import io.lockstep.daemon.altinity.OffsetImporter;
import io.lockstep.engine.Replicator;
import io.lockstep.engine.lifecycle.Predecessor;
import io.lockstep.engine.verify.PipelineVerifier;
import io.lockstep.engine.verify.ScheduledVerifier;
import io.lockstep.engine.verify.Verifier;
import io.lockstep.model.concurrent.Threads;
import io.lockstep.store.OffsetStore;
import io.lockstep.writer.client.ClickHouse;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The running engine, with the configuration that is in effect. */
public final class PipelineService implements VerifyBackend {
    private static final Logger LOG = LoggerFactory.getLogger(PipelineService.class);

    private final Supplier<Config> origin;
    private final Replicator replicator;
    private final Verifier verifier;
    private volatile Config config;

    public PipelineService(Supplier<Config> origin, Config config) {
        this.origin = origin;
        this.config = config;
        Settings settings = config.settings();
        Takeover takeover = config.takeover();
        Predecessor predecessor = takeover == null
                ? Predecessor.NONE
                : new OffsetImporter(takeover, settings.source().kind());
        this.replicator = Replicator.open(settings, SourceFactory.of(settings), predecessor);
        this.verifier = new PipelineVerifier(replicator, false);
    }

    /** Whether this pipeline has ever saved a position. It need not be running. */
    public static boolean hasCheckpoint(Settings settings) {
        try (ClickHouse clickHouse = new ClickHouse(settings.clickHouse())) {
            return new OffsetStore(clickHouse, settings).checkpoint().isPresent();
        }
    }

    public Replicator replicator() {
        return replicator;
    }

    @Override
    public Verifier verifier() {
        return verifier;
    }

    @Override
    public void resync(List<String> tables, @Nullable String where) {
        Threads.await(replicator.resync(tables, where));
    }

    /** Starts scheduled verification, if it is configured. */
    public ScheduledVerifier scheduleVerification() {
        return new ScheduledVerifier(replicator, config.settings().verification());
    }

    public Config config() {
        return config;
    }

    /** Reads the configuration again and applies what needs no restart. An invalid one changes nothing. */
    public synchronized Config.ChangedKeys reload() {
        Config read = origin.get();
        read.warnings().forEach(warning -> LOG.warn("{}", warning));
        Config.ChangedKeys changes = read.changesFrom(config);
        if (!changes.reloadable().isEmpty()) {
            Config merged = config.reloadedFrom(read);
            replicator.reload(merged.settings(), SourceFactory.of(merged.settings()));
            config = merged;
            LOG.info("Reloaded {}", String.join(", ", changes.reloadable()));
        }
        if (!changes.needRestart().isEmpty()) {
            LOG.warn("Restart the process to apply {}", String.join(", ", changes.needRestart()));
        }
        return changes;
    }

    public CompletableFuture<Void> ended() {
        return replicator.ended();
    }

    public void abort() {
        replicator.abort();
    }

    @Override
    public void close() {
        replicator.close();
    }
}
