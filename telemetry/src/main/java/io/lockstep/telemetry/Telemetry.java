package io.lockstep.telemetry;

import io.lockstep.config.ClickHouseSettings;
import io.lockstep.config.SourceSettings;
import io.lockstep.config.TelemetryConfig;
import io.lockstep.config.TelemetryConfig.Export;
import io.lockstep.config.TelemetryConfig.Listening;
import io.lockstep.model.Problem;
import io.lockstep.model.concurrent.Threads;
import io.lockstep.telemetry.otlp.BlockExporter;
import io.lockstep.telemetry.otlp.ExportRouter;
import io.lockstep.telemetry.otlp.GrpcReceiver;
import io.lockstep.telemetry.otlp.HttpReceiver;
import io.lockstep.telemetry.otlp.Intake;
import io.lockstep.telemetry.sample.StatementSampler;
import io.lockstep.telemetry.store.TelemetryStore;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The receiver and the samplers, running. */
public final class Telemetry implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Telemetry.class);
    private static final Duration TIME_FOR_LAST_SAMPLE = Duration.ofSeconds(10);

    /** A request may be held twice while it is decoded, and the samplers need room too. */
    private static final int HEAP_PER_BUFFER = 3;

    private final PrometheusMeterRegistry metrics = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);

    /** The last one first. */
    private final Deque<Runnable> stops = new ArrayDeque<>();

    private int grpcPort;
    private int httpPort;

    private Telemetry() {}

    /** Refuses a port that is taken, and a login or grant that ClickHouse denies. Outages are waited out. */
    public static Telemetry start(TelemetryConfig config) {
        Telemetry telemetry = new Telemetry();
        try {
            config.warnings().forEach(warning -> LOG.warn("{}", warning));
            TelemetryStore store = telemetry.openStore(config);
            telemetry.listen(config, store);
            telemetry.sample(config, store);
            return telemetry;
        } catch (RuntimeException e) {
            telemetry.close();
            throw e;
        }
    }

    /** Each server has totals of its own, be it a primary or not. */
    static List<SourceSettings> sampledServers(TelemetryConfig config) {
        SourceSettings source = config.source();
        return source == null
                ? List.of()
                : source.addresses().stream().map(source::at).toList();
    }

    public int grpcPort() {
        return grpcPort;
    }

    public int httpPort() {
        return httpPort;
    }

    /** Takes a last sample, and finishes the exports that are under way. */
    @Override
    public synchronized void close() {
        while (!stops.isEmpty()) {
            stops.pop().run();
        }
    }

    private @Nullable TelemetryStore openStore(TelemetryConfig config) {
        ClickHouseSettings clickHouse = config.clickHouse();
        if (clickHouse == null) {
            return null;
        } else if ((long) HEAP_PER_BUFFER * config.listening().bufferBytes()
                > Runtime.getRuntime().maxMemory()) {
            throw new Problem.Refusal("The heap must be over " + HEAP_PER_BUFFER + " times telemetry.otlp.buffer.bytes."
                    + " Lower that, or raise -Xmx in JAVA_OPTS.");
        }
        TelemetryStore store = new TelemetryStore(clickHouse, config.routing(), metrics);
        stops.push(store::close);
        try {
            store.prepare();
        } catch (Problem.Outage outage) {
            LOG.warn("{} Until it does, exports are answered with UNAVAILABLE.", outage.getMessage());
        }
        return store;
    }

    private void listen(TelemetryConfig config, @Nullable TelemetryStore store) {
        Listening settings = config.listening();
        new JvmMemoryMetrics().bindTo(metrics);
        Intake intake = new Intake(settings, metrics);
        ExportRouter router =
                store == null ? null : new ExportRouter(config.routing(), settings.blockBytes(), store, metrics);
        if (router != null) {
            try {
                GrpcReceiver grpc = new GrpcReceiver(settings, intake, router);
                stops.push(grpc::close);
                grpcPort = grpc.port();
            } catch (IOException e) {
                throw cannotListen(settings, "grpc", settings.grpcPort(), e);
            }
        }
        try {
            HttpReceiver http = new HttpReceiver(settings, intake, router, metrics);
            stops.push(http::close);
            httpPort = http.port();
        } catch (IOException e) {
            throw cannotListen(settings, "http", settings.httpPort(), e);
        }
        if (router != null) {
            LOG.info(
                    "Receiving OTLP logs on {}, by gRPC on port {} and by HTTP on port {}, for ClickHouse at {}",
                    settings.address(),
                    grpcPort,
                    httpPort,
                    config.clickHouse());
        }
    }

    private void sample(TelemetryConfig config, @Nullable TelemetryStore store) {
        Export export = config.export();
        for (SourceSettings server : sampledServers(config)) {
            LOG.info(
                    "Sampling the statements of {} every {} ms",
                    server,
                    config.sampleInterval().toMillis());
            if (store != null) {
                schedule(StatementSampler.storing(server, store, config.routing(), metrics), config.sampleInterval());
            }
            if (export != null) {
                BlockExporter exporter = new BlockExporter(export);
                stops.push(exporter::close);
                schedule(
                        StatementSampler.exporting(server, exporter, export.blockBytes(), metrics),
                        config.sampleInterval());
            }
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A sampler logs its own failures, and ends with its executor.
    private void schedule(StatementSampler sampler, Duration interval) {
        ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor(Threads.named("sampler"));
        thread.scheduleWithFixedDelay(sampler::sample, 0, interval.toMillis(), TimeUnit.MILLISECONDS);
        stops.push(() -> {
            Threads.finishes(thread.submit(sampler::sample), TIME_FOR_LAST_SAMPLE);
            thread.shutdownNow();
            sampler.close();
        });
    }

    private static Problem cannotListen(Listening settings, String protocol, int port, IOException failure) {
        Throwable cause = failure.getCause() == null ? failure : failure.getCause();
        return new Problem.Refusal(
                "Cannot listen on port " + port + " of " + settings.address() + ": " + cause
                        + ". Check telemetry.otlp.address, or set another telemetry.otlp." + protocol + ".port.",
                failure);
    }
}
