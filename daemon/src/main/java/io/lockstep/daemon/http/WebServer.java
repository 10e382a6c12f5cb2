package io.lockstep.daemon.http;

import io.javalin.Javalin;
import io.javalin.config.JavalinConfig;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.HttpResponseException;
import io.javalin.http.HttpStatus;
import io.lockstep.model.Problem;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.ServerSocketChannel;
import java.util.function.Consumer;
import org.eclipse.jetty.server.Connector;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.util.thread.QueuedThreadPool;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Javalin on a socket that is listening already. Every failure is answered as problem+json (RFC 9457). */
final class WebServer implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(WebServer.class);
    private static final int MAX_REQUEST_BYTES = 1 << 20;
    private static final int MAX_HEADER_BYTES = 8 << 10;
    private static final long IDLE_MILLIS = 30_000;
    /** One for each connection, and some for Jetty itself, so that no request waits for a thread. */
    private static final int MAX_THREADS = ConnectionLimits.MAX_CONNECTIONS + 32;

    private final Javalin javalin;

    record ProblemDetails(String type, String title, int status, String detail) {}

    WebServer(ServerSocketChannel channel, Consumer<RoutesConfig> routes) {
        ConnectionLimits limits = new ConnectionLimits();
        javalin = Javalin.start(config -> {
            configure(config, channel, limits);
            answerFailures(config.routes);
            routes.accept(config.routes);
            limits.addTo(config.routes);
        });
    }

    @Override
    public void close() {
        javalin.stop();
    }

    private static void configure(JavalinConfig config, ServerSocketChannel channel, ConnectionLimits limits) {
        QueuedThreadPool threads = new QueuedThreadPool(MAX_THREADS, 2);
        threads.setName("lockstep-http");
        threads.setDaemon(true);
        config.jetty.threadPool = threads;
        config.jetty.addConnector((server, http) -> connector(server, http, channel, limits));
        config.startup.showJavalinBanner = false;
        config.startup.showOldJavalinVersionWarning = false;
        config.startup.startupWatcherEnabled = false;
        config.http.maxRequestSize = MAX_REQUEST_BYTES;
        config.http.prefer405over404 = true;
    }

    private static Connector connector(
            Server server, HttpConfiguration http, ServerSocketChannel channel, ConnectionLimits limits) {
        http.setRequestHeaderSize(MAX_HEADER_BYTES);
        ServerConnector connector = new ServerConnector(server, 0, 1, new HttpConnectionFactory(http));
        connector.setIdleTimeout(IDLE_MILLIS);
        connector.addEventListener(limits);
        try {
            connector.open(channel);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return connector;
    }

    private static void answerFailures(RoutesConfig routes) {
        routes.exception(Problem.class, (e, request) -> fail(request, statusOf(e), e.getMessage()));
        routes.exception(
                HttpResponseException.class,
                (e, request) -> fail(request, HttpStatus.forStatus(e.getStatus()), e.getMessage()));
        routes.exception(Exception.class, (e, request) -> {
            LOG.error("{} {} failed", request.method(), request.path(), e);
            fail(request, HttpStatus.INTERNAL_SERVER_ERROR, "The request failed. Lockstep's log has the cause.");
        });
    }

    private static HttpStatus statusOf(Problem problem) {
        if (problem instanceof Problem.Refusal) {
            return HttpStatus.UNPROCESSABLE_CONTENT;
        }
        return problem instanceof Problem.Outage ? HttpStatus.SERVICE_UNAVAILABLE : HttpStatus.CONFLICT;
    }

    private static void fail(Context request, HttpStatus status, @Nullable String detail) {
        String title = status.getMessage();
        ProblemDetails failure =
                new ProblemDetails("about:blank", title, status.getCode(), detail == null ? title : detail);
        Json.reply(request, failure);
        request.status(status).contentType("application/problem+json");
    }
}
