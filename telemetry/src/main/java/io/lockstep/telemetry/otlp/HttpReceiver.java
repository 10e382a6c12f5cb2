package io.lockstep.telemetry.otlp;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.google.protobuf.ByteString;
import com.google.protobuf.UnknownFieldSet;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.lockstep.config.TelemetryConfig.Listening;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.EOFException;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Locale;
import java.util.Objects;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.server.handler.GracefulHandler;
import org.eclipse.jetty.util.Callback;
import org.eclipse.jetty.util.component.LifeCycle;
import org.eclipse.jetty.util.thread.QueuedThreadPool;
import org.jspecify.annotations.Nullable;

/** OTLP over HTTP, as protobuf or JSON. The same port serves the metrics. */
public final class HttpReceiver implements AutoCloseable {
    private static final String PROTOBUF = "application/x-protobuf";
    private static final String JSON = "application/json";
    private static final String TEXT = "text/plain; version=0.0.4; charset=utf-8";
    private static final int READ_BYTES = 64 << 10;

    private final Listening settings;
    private final Intake intake;
    private final @Nullable ExportRouter router;
    private final PrometheusMeterRegistry metrics;
    private final Server server;
    private final ServerConnector connector;

    private record Reply(int status, String type, byte[] body) {
        Reply(int status, String text) {
            this(status, TEXT, text.getBytes(UTF_8));
        }
    }

    /** @param router null if there is no ClickHouse to receive for */
    public HttpReceiver(
            Listening settings, Intake intake, @Nullable ExportRouter router, PrometheusMeterRegistry metrics)
            throws IOException {
        this.settings = settings;
        this.intake = intake;
        this.router = router;
        this.metrics = metrics;
        QueuedThreadPool threads = new QueuedThreadPool(Intake.MAX_REQUESTS + 16, 2);
        threads.setName("otlp-http");
        server = new Server(threads);
        HttpConfiguration http = new HttpConfiguration();
        http.setSendServerVersion(false);
        http.setInputBufferSize(READ_BYTES);
        connector = new ServerConnector(server, 0, 1, new HttpConnectionFactory(http));
        connector.setHost(settings.address());
        connector.setPort(settings.httpPort());
        connector.setIdleTimeout(Intake.TIME_TO_SEND.toMillis());
        connector.open();
        server.addConnector(connector);
        server.setStopTimeout(20_000);
        server.setHandler(new GracefulHandler(new Handler.Abstract() {
            @Override
            public boolean handle(Request request, Response response, Callback done) {
                Reply reply = route(request);
                response.setStatus(reply.status);
                response.getHeaders().put(HttpHeader.CONTENT_TYPE, reply.type);
                response.write(true, ByteBuffer.wrap(reply.body), done);
                return true;
            }
        }));
        LifeCycle.start(server);
    }

    public int port() {
        return connector.getLocalPort();
    }

    /** Lets the exports that are under way finish. */
    @Override
    public void close() {
        LifeCycle.stop(server);
    }

    private Reply route(Request request) {
        String path = request.getHttpURI().getPath();
        if (path.equals("/v1/logs") && router != null) {
            return request.getMethod().equals("POST") ? export(request, router) : new Reply(405, "Use POST.\n");
        } else if (path.equals("/metrics")) {
            try {
                intake.authenticate(request.getHeaders().get(HttpHeader.AUTHORIZATION));
                return new Reply(200, metrics.scrape());
            } catch (StatusRuntimeException refusal) {
                return new Reply(401, refusal.getStatus().getDescription() + "\n");
            }
        }
        return path.equals("/healthz")
                ? new Reply(200, "ok\n")
                : new Reply(404, "This port serves /metrics, /healthz and, if it has a ClickHouse, /v1/logs.\n");
    }

    private Reply export(Request request, ExportRouter to) {
        String type = header(request, HttpHeader.CONTENT_TYPE).replaceFirst("\\s*;.*", "");
        String encoding = header(request, HttpHeader.CONTENT_ENCODING);
        boolean json = type.equals(JSON);
        boolean gzip = encoding.equals("gzip");
        RuntimeException failure = null;
        try {
            intake.authenticate(request.getHeaders().get(HttpHeader.AUTHORIZATION));
            // A web page can reach loopback under a name of its own.
            if (settings.token() == null && request.getHeaders().contains(HttpHeader.ORIGIN)) {
                throw Status.UNAUTHENTICATED
                        .withDescription("A browser may export only with a token. Set telemetry.otlp.token.")
                        .asRuntimeException();
            } else if (!(json || type.equals(PROTOBUF)) || !encoding.matches("|identity|gzip")) {
                throw Status.UNIMPLEMENTED
                        .withDescription("Send " + PROTOBUF + " or " + JSON + ", plain or with gzip.")
                        .asRuntimeException();
            } else if (request.getLength() > settings.requestBytes()) {
                throw Intake.tooLarge(settings.requestBytes());
            }
            long length = gzip ? -1 : request.getLength();
            try (Intake.Room room = intake.admit(length)) {
                byte[] body = read(request, room, gzip, length);
                room.shrinkTo(body.length);
                if (json) {
                    to.exportJson(body);
                } else {
                    to.export(body);
                }
            }
        } catch (RuntimeException e) {
            failure = e;
        }
        return reply(intake.finish("http", failure), json);
    }

    private static byte[] read(Request request, Intake.Room room, boolean gzip, long length) {
        long deadline = System.nanoTime() + Intake.TIME_TO_SEND.toNanos();
        InputStream timed = new FilterInputStream(Content.Source.asInputStream(request)) {
            @Override
            public int read(byte[] bytes, int offset, int count) throws IOException {
                if (System.nanoTime() - deadline > 0) {
                    throw new IOException("too slow");
                }
                return in.read(bytes, offset, count);
            }

            /** Else gzip ends at the first of several members, if the next is still on its way. */
            @Override
            public int available() {
                return 1;
            }

            /** Closing would abort the connection before a refusal is sent. */
            @Override
            public void close() {}
        };
        try (InputStream in = gzip ? new GZIPInputStream(timed, READ_BYTES) : timed) {
            return room.read(in, length);
        } catch (IOException e) {
            // Jetty has an exception of its own for a connection that ends early.
            if (e instanceof ZipException || e.getClass() == EOFException.class) {
                throw Intake.invalid("The request's gzip is broken.");
            }
            throw Status.DEADLINE_EXCEEDED
                    .withDescription("The request did not arrive whole in time.")
                    .asRuntimeException();
        }
    }

    /** OTLP's clients retry on 503, and on none of the others here. A failure's body is a google.rpc.Status. */
    private static Reply reply(Status status, boolean json) {
        int code =
                switch (status.getCode()) {
                    case OK -> 200;
                    case INVALID_ARGUMENT -> 400;
                    case UNAUTHENTICATED -> 401;
                    case RESOURCE_EXHAUSTED -> 413;
                    case UNIMPLEMENTED -> 415;
                    default -> 503;
                };
        String message = Objects.requireNonNullElse(status.getDescription(), "");
        int number = status.getCode().value();
        if (json) {
            Object body = status.isOk()
                    ? "{}"
                    : JsonNodeFactory.instance.objectNode().put("code", number).put("message", message);
            return new Reply(code, JSON, body.toString().getBytes(UTF_8));
        }
        UnknownFieldSet body = UnknownFieldSet.newBuilder()
                .mergeVarintField(1, number)
                .mergeLengthDelimitedField(2, ByteString.copyFromUtf8(message))
                .build();
        return new Reply(code, PROTOBUF, status.isOk() ? new byte[0] : body.toByteArray());
    }

    private static String header(Request request, HttpHeader name) {
        return Objects.requireNonNullElse(request.getHeaders().get(name), "").toLowerCase(Locale.ROOT);
    }
}
