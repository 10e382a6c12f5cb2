package io.lockstep.telemetry;

import static java.util.stream.Collectors.joining;

import io.lockstep.config.TelemetryConfig;
import io.lockstep.config.load.TelemetryLoader;
import io.lockstep.testkit.ClickHouseProxy;
import io.lockstep.testkit.ClickHouseServer;
import io.lockstep.testkit.Ports;
import io.lockstep.testkit.SourceServer;
import io.lockstep.testkit.Unchecked;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** A database of its own on the ClickHouse that all tests share, behind a proxy, and a configuration for it. */
public final class TelemetryFixture implements AutoCloseable {
    public static final ClickHouseServer CLICKHOUSE = ClickHouseServer.start();

    private static final AtomicInteger DATABASES = new AtomicInteger();
    private static final HttpClient HTTP = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .build();

    public final String database = "telemetry" + DATABASES.incrementAndGet();
    public final ClickHouseProxy proxy = new ClickHouseProxy(CLICKHOUSE);
    private final Map<String, String> keys = new HashMap<>();

    public TelemetryFixture() {
        set("clickhouse.server.url", Ports.LOOPBACK).set("clickhouse.server.port", proxy.port());
        set("telemetry.otlp.grpc.port", 0).set("telemetry.otlp.http.port", 0).set("telemetry.database", database);
    }

    public TelemetryFixture set(String key, Object value) {
        keys.put(key, value.toString());
        return this;
    }

    public TelemetryFixture sampling(SourceServer source, String connector) {
        set("connector.class", connector).set("database.dbname", SourceServer.DATABASE);
        set("database.hostname", source.host()).set("database.port", source.port());
        return set("database.user", source.user()).set("database.password", source.password());
    }

    public TelemetryConfig config() {
        return new TelemetryLoader(null, keys).load();
    }

    /** {@code $} stands for the database. Values are joined by spaces, and rows by commas. */
    public String sql(String text) {
        return CLICKHOUSE
                .sql(text.replace("$.", database + "."))
                .lines()
                .map(row -> row.replace('\t', ' '))
                .collect(joining(", "));
    }

    public String findings() {
        return TelemetryPreflight.checks(config()).stream()
                .flatMap(check -> check.get().stream())
                .map(Object::toString)
                .collect(joining("\n"));
    }

    /** A POST if there is a body. Headers are names and values in turn. */
    public static HttpResponse<String> http(Telemetry to, String path, byte[] body, String... headers) {
        HttpRequest.Builder request =
                HttpRequest.newBuilder(URI.create("http://" + Ports.LOOPBACK + ":" + to.httpPort() + path));
        request.method(body.length == 0 ? "GET" : "POST", HttpRequest.BodyPublishers.ofByteArray(body));
        Stream.iterate(0, i -> i < headers.length, i -> i + 2).forEach(i -> request.header(headers[i], headers[i + 1]));
        return Unchecked.get(() -> HTTP.send(request.build(), HttpResponse.BodyHandlers.ofString()));
    }

    public static String metrics(Telemetry of) {
        return http(of, "/metrics", new byte[0]).body();
    }

    @Override
    public void close() {
        proxy.close();
    }
}
