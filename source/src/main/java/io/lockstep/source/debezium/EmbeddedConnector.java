package io.lockstep.source.debezium;

import static java.util.Objects.requireNonNull;

import io.debezium.embedded.Connect;
import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.format.ChangeEventFormat;
import io.debezium.pipeline.ChangeEventSourceCoordinator;
import io.lockstep.model.concurrent.Threads;
import java.io.IOException;
import java.util.Map;
import java.util.Properties;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One run of a connector in Debezium's embedded engine, on threads of its own. It starts from a given offset, saves
 * none, and never retries: its records are discarded, because a {@link Tap} reads the raw log.
 */
public final class EmbeddedConnector implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(EmbeddedConnector.class);
    private static final Map<String, String> FIXED = Map.of(
            "name", "lockstep",
            "topic.prefix", "lockstep",
            "offset.storage", SeededOffsets.NAME,
            "errors.max.retries", "0",
            "record.processing.threads", "1",
            "signal.enabled.channels", "",
            "statistics.metrics.enabled", "false",
            "extended.headers.enabled", "false");

    /** A source's callbacks for one run of a connector. */
    public interface Tap {
        /** Called on the streaming thread, once the streaming source is built and before it connects. */
        default void beforeStreaming(ChangeEventSourceCoordinator<?, ?> coordinator) {}

        /** The run has ended without being closed. */
        void failed(Throwable cause);
    }

    private final CompletableFuture<DebeziumEngine<?>> polling = new CompletableFuture<>();
    private volatile boolean closed;

    private EmbeddedConnector() {}

    /**
     * Returns at once.
     *
     * @param properties the connector's, with {@code connector.class}
     * @param offset in the connector's own keys; empty for none
     */
    public static EmbeddedConnector start(Map<String, String> properties, Map<String, Object> offset, Tap tap) {
        EmbeddedConnector connector = new EmbeddedConnector();
        RunClassLoader loader = new RunClassLoader(offset, tap);
        Thread thread = Threads.named("debezium").newThread(() -> connector.run(properties, loader));
        thread.setContextClassLoader(loader);
        thread.start();
        return connector;
    }

    /** The tap of the run that this thread belongs to: for a connector or task that Debezium builds by its name. */
    public static <T extends Tap> T tap(Class<T> type) {
        return type.cast(RunClassLoader.current().orElseThrow().tap);
    }

    private void run(Map<String, String> given, RunClassLoader loader) {
        Properties properties = new Properties();
        properties.putAll(given);
        properties.putAll(FIXED);
        // Debezium waits up to a minute for each JMX name that a run which is still ending holds.
        properties.put("custom.metric.tags", "run=" + UUID.randomUUID());
        AtomicReference<DebeziumEngine<?>> engine = new AtomicReference<>();
        try {
            DebeziumEngine<?> built = DebeziumEngine.create(ChangeEventFormat.of(Connect.class))
                    .using(properties)
                    .using(loader)
                    .using(new DebeziumEngine.ConnectorCallback() {
                        @Override
                        public void pollingStarted() {
                            polling.complete(requireNonNull(engine.get()));
                        }
                    })
                    .using((success, message, error) -> ended(loader.tap, message, error))
                    .notifying((records, committer) -> {})
                    .build();
            engine.set(built);
            built.run();
        } catch (RuntimeException | LinkageError e) {
            ended(loader.tap, "", e);
        }
    }

    private void ended(Tap tap, String message, @Nullable Throwable error) {
        if (!closed) {
            tap.failed(error == null ? new IllegalStateException(message) : error);
        }
    }

    /** Returns at once. Debezium cannot be stopped while it starts, so the run ends as soon as it can. */
    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // Nothing waits for the run's end.
    public void close() {
        closed = true;
        ThreadFactory threads = Threads.named("debezium-stop");
        polling.thenAcceptAsync(
                EmbeddedConnector::stop, task -> threads.newThread(task).start());
    }

    private static void stop(DebeziumEngine<?> engine) {
        try {
            engine.close();
        } catch (IOException | IllegalStateException alreadyStopped) {
            LOG.debug("Debezium's engine had stopped by itself", alreadyStopped);
        }
    }
}
