package io.lockstep.testkit.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.protobuf.ByteString;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.lockstep.testkit.ClickHouseServer;
import io.lockstep.testkit.Ports;
import io.lockstep.testkit.Unchecked;
import io.lockstep.testkit.scenario.Rig;
import io.opentelemetry.proto.collector.logs.v1.ExportLogsServiceRequest;
import io.opentelemetry.proto.collector.logs.v1.LogsServiceGrpc;
import io.opentelemetry.proto.common.v1.AnyValue;
import io.opentelemetry.proto.common.v1.KeyValue;
import io.opentelemetry.proto.logs.v1.LogRecord;
import io.opentelemetry.proto.logs.v1.ResourceLogs;
import io.opentelemetry.proto.logs.v1.ScopeLogs;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Arrow blocks through the telemetry receiver, beside the same blocks posted straight to the same table. */
record TelemetryRate(Stopwatch watch, HttpClient http) {
    private static final String TABLE = "pg_stat_ch.events_raw";

    /** About the 3 MiB at which pg_stat_ch cuts a block, before it is compressed. */
    private static final int BLOCK_ROWS = 6000;

    private static final int SENDERS = 4;

    TelemetryRate(Stopwatch watch) {
        this(
                watch,
                HttpClient.newBuilder()
                        .version(HttpClient.Version.HTTP_1_1)
                        .proxy(HttpClient.Builder.NO_PROXY)
                        .build());
    }

    ObjectNode measure(int rows) {
        Rig rig = watch.rig();
        int grpcPort = Ports.free();
        int httpPort = Ports.free();
        rig.reset();
        rig.configure("telemetry.otlp.grpc.port", grpcPort);
        rig.configure("telemetry.otlp.http.port", httpPort);
        rig.configure("telemetry.sample.enable", false);
        watch.product().launch("telemetry", rig.configFile());
        URI logs = URI.create("http://" + Ports.LOOPBACK + ":" + httpPort + "/v1/logs");
        rig.await(() -> post(logs, new byte[0]));

        List<byte[]> blocks = blocks(rows);
        URI insert = clickHouse("async_insert=0&insert_deduplicate=0&query="
                + URLEncoder.encode("INSERT INTO " + TABLE + " FORMAT ArrowStream", UTF_8));
        ManagedChannel channel = Grpc.newChannelBuilderForAddress(
                        Ports.LOOPBACK, grpcPort, InsecureChannelCredentials.create())
                .build();
        double direct = rate(blocks, rows, block -> post(insert, block));
        double byGrpc = rate(
                blocks, rows, block -> LogsServiceGrpc.newBlockingStub(channel).export(export(block)));
        double byHttp = rate(blocks, rows, block -> post(logs, export(block).toByteArray()));
        channel.shutdownNow();
        ObjectNode figures = watch.usage(Stopwatch.figures()
                .put("blocks", blocks.size())
                .put("block_kib", blocks.get(0).length / 1024)
                .put("direct_per_second", Math.round(direct))
                .put("grpc_per_second", Math.round(byGrpc))
                .put("grpc_ratio", Stopwatch.rounded(byGrpc / direct))
                .put("http_per_second", Math.round(byHttp))
                .put("http_ratio", Stopwatch.rounded(byHttp / direct)));
        watch.product().stop();
        return figures;
    }

    /** Rows a second into the empty table, after a fifth of the blocks have warmed that path up. */
    private double rate(List<byte[]> blocks, int rows, Consumer<byte[]> send) {
        ClickHouseServer server = watch.rig().replica();
        sendAll(blocks.subList(0, blocks.size() / 5), send);
        server.sql("TRUNCATE TABLE " + TABLE);
        double seconds = Stopwatch.seconds(() -> sendAll(blocks, send));
        String stored = server.sql("SELECT count() FROM " + TABLE);
        if (!stored.equals(Integer.toString(rows))) {
            throw new AssertionError(rows + " rows were sent, and " + stored + " are stored");
        }
        server.sql("TRUNCATE TABLE " + TABLE);
        return rows / seconds;
    }

    private static void sendAll(List<byte[]> blocks, Consumer<byte[]> send) {
        ExecutorService senders = Executors.newFixedThreadPool(SENDERS);
        try {
            blocks.stream()
                    .map(block -> senders.submit(() -> send.accept(block)))
                    .toList()
                    .forEach(sent -> Unchecked.get(sent::get));
        } finally {
            senders.shutdownNow();
        }
    }

    /** Every column of the table, written by Arrow's C++ library in ClickHouse, with ZSTD and dictionaries. */
    private List<byte[]> blocks(int rows) {
        String columns = watch.rig()
                .replica()
                .sql("SELECT name, type FROM system.columns WHERE database || '.' || table = '" + TABLE
                        + "' FORMAT TSVRaw")
                .lines()
                .map(line -> line.split("\t"))
                .map(column -> "CAST(%s AS %s) AS `%s`".formatted(value(column[0], column[1]), column[1], column[0]))
                .collect(joining(", "));
        URI select = clickHouse(
                "output_format_arrow_compression_method=zstd" + "&output_format_arrow_low_cardinality_as_dictionary=1");
        return IntStream.iterate(0, first -> first < rows, first -> first + BLOCK_ROWS)
                .mapToObj(first -> "SELECT %s FROM numbers(%d, %d) FORMAT ArrowStream"
                        .formatted(columns, first, Math.min(BLOCK_ROWS, rows - first)))
                .map(query -> post(select, query.getBytes(UTF_8)))
                .toList();
    }

    private static String value(String name, String type) {
        String random = "cityHash64(number, '" + name + "')";
        return switch (name) {
            case "ts" -> "addMicroseconds(toDateTime64(today(), 6, 'UTC'), number * 100)";
            case "query_id" -> "cityHash64(intHash32(number) % 500)";
            case "query_text" ->
                "'SELECT o.id, o.status, o.cents, c.name, c.city FROM orders_' || toString(intHash32(number) % 500)"
                        + " || ' o JOIN customers c ON c.id = o.customer_id WHERE o.placed_on > $1 ORDER BY o.id LIMIT $2'";
            case "duration_us", "cpu_user_time_us", "shared_blks_hit", "wal_bytes", "pid" -> random + " % 50000";
            default ->
                type.contains("String")
                        ? "toString(" + random + " % 3)"
                        : "if(number % 10 = 0, " + random + " % 100, 0)";
        };
    }

    private static ExportLogsServiceRequest export(byte[] block) {
        LogRecord.Builder record = LogRecord.newBuilder()
                .setBody(AnyValue.newBuilder().setBytesValue(ByteString.copyFrom(block)))
                .addAttributes(KeyValue.newBuilder()
                        .setKey("pg_stat_ch.block_format")
                        .setValue(AnyValue.newBuilder().setStringValue("arrow_events_raw")));
        return ExportLogsServiceRequest.newBuilder()
                .addResourceLogs(ResourceLogs.newBuilder()
                        .addScopeLogs(ScopeLogs.newBuilder().addLogRecords(record)))
                .build();
    }

    private URI clickHouse(String parameters) {
        ClickHouseServer server = watch.rig().replica();
        return URI.create("http://" + server.host() + ":" + server.port() + "/?" + parameters);
    }

    private byte[] post(URI address, byte[] body) {
        HttpResponse<byte[]> reply = Unchecked.get(() -> http.send(
                HttpRequest.newBuilder(address)
                        .header("Content-Type", "application/x-protobuf")
                        .POST(HttpRequest.BodyPublishers.ofByteArray(body))
                        .build(),
                HttpResponse.BodyHandlers.ofByteArray()));
        if (reply.statusCode() != 200) {
            throw new AssertionError(address + " answers " + new String(reply.body(), UTF_8));
        }
        return reply.body();
    }
}
