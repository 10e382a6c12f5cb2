package io.lockstep.daemon.service;

import io.lockstep.config.Config;
import io.lockstep.config.Settings;
import io.lockstep.config.Takeover;
import io.lockstep.daemon.altinity.Importer;
import io.lockstep.engine.Control;
import io.lockstep.engine.Predecessor;
import io.lockstep.engine.Replicator;
import io.lockstep.engine.verify.Auditor;
import io.lockstep.engine.verify.Patrol;
import io.lockstep.engine.verify.Verifier;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The running engine, with the configuration that is in effect. */
public final class Pipeline implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Pipeline.class);

    private final ConfigOrigin origin;
    private final Replicator replicator;
    private final Auditor auditor;
    private volatile Config config;

    public Pipeline(ConfigOrigin origin, Config config) {
        this.origin = origin;
        this.config = config;
        Settings settings = config.settings();
        Takeover takeover = config.takeover();
        Predecessor predecessor = takeover == null
                ? Predecessor.NONE
                : new Importer(takeover, settings.source().kind());
        this.replicator = Replicator.open(settings, Sources.of(settings), predecessor);
        this.auditor = new Verifier(replicator, false);
    }

    public Control control() {
        return replicator;
    }

    public Auditor auditor() {
        return auditor;
    }

    /** Begins to verify in the background, if the configuration asks for that. */
    public Patrol patrol() {
        return new Patrol(replicator, config.settings().verification());
    }

    public Config config() {
        return config;
    }

    /** Reads the configuration again and takes on what needs no restart. A refused one changes nothing. */
    public synchronized Config.Changes reload() {
        Config read = origin.load();
        read.warnings().forEach(warning -> LOG.warn("{}", warning));
        Config.Changes changes = read.changesFrom(config);
        if (!changes.reloadable().isEmpty()) {
            Config merged = config.reloadedFrom(read);
            replicator.reload(merged.settings(), Sources.of(merged.settings()));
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
