package io.lockstep.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URLDecoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.BiConsumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** A loopback port in front of a test ClickHouse that sees whole requests, so that a test can choose each one's fate. */
public final class ClickHouseProxy implements AutoCloseable {
    private static final Set<String> PER_HOP =
            Set.of("host", "connection", "keep-alive", "content-length", "transfer-encoding", "expect", "upgrade");
    private static final int STATEMENT_BYTES = 1000;

    /** Decides what becomes of a request. Called on many threads at once. */
    @FunctionalInterface
    public interface Handler {
        Handler PASS = call -> call.forward("");

        /** Returning without {@link Call#forward} leaves the client with a closed connection and no reply. */
        void handle(Call call) throws IOException, InterruptedException;
    }

    /** One request. */
    public final class Call {
        private final HttpExchange exchange;
        private byte[] body;
        private final String query;

        private Call(HttpExchange exchange) throws IOException {
            this.exchange = exchange;
            body = exchange.getRequestBody().readAllBytes();
            query = Objects.toString(exchange.getRequestURI().getRawQuery(), "");
        }

        /** How its SQL begins, be that in the address or in the body. */
        public String statement() {
            return Stream.of(query.split("&"))
                    .filter(parameter -> parameter.startsWith("query="))
                    .map(parameter -> URLDecoder.decode(parameter.substring("query=".length()), UTF_8))
                    .findFirst()
                    .orElseGet(() -> new String(body, 0, Math.min(body.length, STATEMENT_BYTES), UTF_8))
                    .strip();
        }

        public boolean inserts() {
            return statement().startsWith("INSERT");
        }

        /** Whether it inserts into anything but Lockstep's own state. */
        public boolean insertsRows() {
            return inserts() && !statement().replace("`", "").matches("(?s)INSERT INTO lockstep\\.(state|lease)\\b.*");
        }

        /** Edits a statement that is the request's whole body. */
        public void rewrite(UnaryOperator<String> edit) {
            body = edit.apply(new String(body, UTF_8)).getBytes(UTF_8);
        }

        /** Has ClickHouse run it, and drops the reply. Returns whether it succeeded. */
        public boolean applySilently() throws IOException, InterruptedException {
            return send("").statusCode() == 200;
        }

        /** Has ClickHouse run it with further settings, {@code &a=1&b=2}, and replies. Returns whether it succeeded. */
        public boolean forward(String settings) throws IOException, InterruptedException {
            HttpResponse<byte[]> reply = send(settings);
            copyHeaders(reply.headers().map(), exchange.getResponseHeaders()::add);
            exchange.sendResponseHeaders(reply.statusCode(), 0);
            exchange.getResponseBody().write(reply.body());
            return reply.statusCode() == 200;
        }

        private HttpResponse<byte[]> send(String settings) throws IOException, InterruptedException {
            HttpRequest.Builder request = HttpRequest.newBuilder(
                            URI.create(target + exchange.getRequestURI().getRawPath() + "?" + query + settings))
                    .method(exchange.getRequestMethod(), HttpRequest.BodyPublishers.ofByteArray(body));
            copyHeaders(exchange.getRequestHeaders(), request::header);
            return client.send(request.build(), HttpResponse.BodyHandlers.ofByteArray());
        }
    }

    private final String target;
    private final HttpServer server;
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final HttpClient client = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .build();
    private volatile Handler handler = Handler.PASS;

    public ClickHouseProxy(ClickHouseServer clickHouse) {
        target = "http://" + clickHouse.host() + ":" + clickHouse.port();
        // Without this, every reply waits 40 ms for a delayed acknowledgement.
        System.setProperty("sun.net.httpserver.nodelay", "true");
        server = Unchecked.get(() -> HttpServer.create(new InetSocketAddress(Ports.LOOPBACK, 0), 0));
        server.createContext("/", exchange -> {
            try (exchange) {
                handler.handle(new Call(exchange));
            } catch (InterruptedException closing) {
                Thread.currentThread().interrupt();
            }
        });
        server.setExecutor(threads);
        server.start();
    }

    public int port() {
        return server.getAddress().getPort();
    }

    public void handleWith(Handler next) {
        handler = next;
    }

    @Override
    public void close() {
        server.stop(0);
        threads.shutdownNow();
    }

    private static void copyHeaders(Map<String, List<String>> headers, BiConsumer<String, String> to) {
        headers.forEach((name, values) -> {
            if (!PER_HOP.contains(name.toLowerCase(Locale.ROOT))) {
                values.forEach(value -> to.accept(name, value));
            }
        });
    }
}
