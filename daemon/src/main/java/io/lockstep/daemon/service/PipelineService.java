package io.lockstep.daemon.service;

import io.lockstep.config.Config;
import io.lockstep.config.Settings;
import io.lockstep.config.Takeover;
import io.lockstep.daemon.altinity.OffsetImporter;
import io.lockstep.engine.Control;
import io.lockstep.engine.Replicator;
import io.lockstep.engine.lifecycle.Predecessor;
import io.lockstep.engine.verify.PipelineVerifier;
import io.lockstep.engine.verify.ScheduledVerifier;
import io.lockstep.engine.verify.Verifier;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The running engine, with the configuration that is in effect. */
public final class PipelineService implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(PipelineService.class);

    private final ConfigOrigin origin;
    private final Replicator replicator;
    private final Verifier auditor;
    private volatile Config config;

    public PipelineService(ConfigOrigin origin, Config config) {
        this.origin = origin;
        this.config = config;
        Settings settings = config.settings();
        Takeover takeover = config.takeover();
        Predecessor predecessor = takeover == null
                ? Predecessor.NONE
                : new OffsetImporter(takeover, settings.source().kind());
        this.replicator = Replicator.open(settings, SourceFactory.of(settings), predecessor);
        this.auditor = new PipelineVerifier(replicator, false);
    }

    public Control control() {
        return replicator;
    }

    public Verifier auditor() {
        return auditor;
    }

    /** Begins to verify in the background, if the configuration asks for that. */
    public ScheduledVerifier patrol() {
        return new ScheduledVerifier(replicator, config.settings().verification());
    }

    public Config config() {
        return config;
    }

    /** Reads the configuration again and takes on what needs no restart. A refused one changes nothing. */
    public synchronized Config.ChangedKeys reload() {
        Config read = origin.load();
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
