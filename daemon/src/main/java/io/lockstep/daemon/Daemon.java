package io.lockstep.daemon;

import io.lockstep.config.Config;
import io.lockstep.config.ServiceSettings;
import io.lockstep.daemon.altinity.StatusView;
import io.lockstep.daemon.api.TrendSampler;
import io.lockstep.daemon.http.HttpPort;
import io.lockstep.daemon.service.ConfigOrigin;
import io.lockstep.daemon.service.PipelineService;
import io.lockstep.engine.Replicator;
import io.lockstep.engine.verify.ScheduledVerifier;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A pipeline and the ports that serve it. One JVM may start any number of them. */
public final class Daemon implements AutoCloseable {

    private final PipelineService pipeline;
    private final TrendSampler trend;
    private final ScheduledVerifier scheduledVerifier;
    private final StatusView view;
    private final List<HttpPort> ports;

    private Daemon(PipelineService pipeline, TrendSampler trend, List<HttpPort> ports) {
        this.pipeline = pipeline;
        this.trend = trend;
        this.scheduledVerifier = pipeline.scheduleVerification();
        this.view = new StatusView(pipeline.config(), pipeline.replicator()::status);
        this.ports = ports;
    }

    /** Returns at once. A bad configuration is refused here; a bad password or grant fails {@link #ended}. */
    public static Daemon start(Path config) {
        return start(new ConfigOrigin(config, System.getenv()));
    }

    static Daemon start(ConfigOrigin origin) {
        Config config = origin.load();
        Logging.apply(config.service());
        return start(config, origin::load);
    }

    /** Leaves the JVM's logging as it is. A reload asks {@code origin} for the configuration again. */
    public static Daemon start(Config config, Supplier<Config> origin) {
        ServiceSettings service = config.service();
        // Not a field: the configuration is read while the logger starts.
        Logger log = LoggerFactory.getLogger(Daemon.class);
        log.info(
                "Lockstep {} replicates {} to ClickHouse at {}",
                version(),
                config.settings().source(),
                config.settings().clickHouse());
        config.warnings().forEach(warning -> log.warn("{}", warning));
        config.notes().forEach(note -> log.info("{}", note));

        HttpPort control = HttpPort.reserve("Status page and API", service.address(), service.port());
        List<HttpPort> ports = new ArrayList<>(List.of(control));
        try {
            Integer metricsPort = service.metricsPort();
            if (metricsPort != null) {
                ports.add(HttpPort.reserve("Metrics", service.address(), metricsPort));
            }
            PipelineService pipeline = new PipelineService(origin, config);
            TrendSampler trend = new TrendSampler(pipeline.replicator()::status);
            Endpoints endpoints = new Endpoints(pipeline, trend);
            control.serve(endpoints::control);
            ports.stream().skip(1).forEach(port -> port.serve(endpoints::metricsOnly));
            return new Daemon(pipeline, trend, ports);
        } catch (RuntimeException e) {
            ports.forEach(HttpPort::close);
            throw e;
        }
    }

    static String version() {
        return Objects.requireNonNullElse(Daemon.class.getPackage().getImplementationVersion(), "(unpackaged)");
    }

    public Replicator replicator() {
        return pipeline.replicator();
    }

    /** The control port's number, also where the configuration asked for any free one. */
    public int port() {
        return ports.get(0).number();
    }

    /** Completes once stopped, or fails with the refusal that ended the start. */
    public CompletableFuture<Void> ended() {
        return pipeline.ended();
    }

    /** Drains and checkpoints. */
    @Override
    public void close() {
        stopAfter(pipeline::close);
    }

    /** Stops as {@code kill -9} would. */
    public void abort() {
        stopAfter(pipeline::abort);
    }

    private synchronized void stopAfter(Runnable stopPipeline) {
        try {
            scheduledVerifier.close();
            stopPipeline.run();
        } finally {
            view.close();
            trend.close();
            ports.forEach(HttpPort::close);
        }
    }
}
