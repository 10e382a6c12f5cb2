package io.lockstep.telemetry.otlp;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lockstep.telemetry.Telemetry;
import io.lockstep.testkit.Await;
import io.lockstep.testkit.Ports;
import io.opentelemetry.api.common.AttributeKey;
import io.opentelemetry.api.common.Attributes;
import io.opentelemetry.api.common.Value;
import io.opentelemetry.api.logs.LogRecordBuilder;
import io.opentelemetry.exporter.internal.FailedExportException;
import io.opentelemetry.exporter.otlp.http.logs.OtlpHttpLogRecordExporter;
import io.opentelemetry.exporter.otlp.logs.OtlpGrpcLogRecordExporter;
import io.opentelemetry.sdk.common.CompletableResultCode;
import io.opentelemetry.sdk.logs.SdkLoggerProvider;
import io.opentelemetry.sdk.logs.data.LogRecordData;
import io.opentelemetry.sdk.logs.export.LogRecordExporter;
import io.opentelemetry.sdk.resources.Resource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** OpenTelemetry's own exporter, without its retries. */
record OtelClient(LogRecordExporter exporter) implements AutoCloseable {
    static final String EVENTS = "arrow_events_raw";
    static final AttributeKey<String> FORMAT = AttributeKey.stringKey("pg_stat_ch.block_format");

    private static final Map<Integer, String> HTTP_CODES =
            Map.of(400, "INVALID_ARGUMENT", 401, "UNAUTHENTICATED", 413, "RESOURCE_EXHAUSTED", 503, "UNAVAILABLE");

    /** @param protocol grpc or http, and then +gzip or nothing */
    static OtelClient of(String protocol, Telemetry to, String token) {
        String host = "http://" + Ports.LOOPBACK + ":";
        String compression = protocol.endsWith("gzip") ? "gzip" : "none";
        return new OtelClient(
                protocol.startsWith("grpc")
                        ? OtlpGrpcLogRecordExporter.builder()
                                .setEndpoint(host + to.grpcPort())
                                .addHeader("Authorization", "Bearer " + token)
                                .setCompression(compression)
                                .setTimeout(Await.PATIENCE)
                                .setRetryPolicy(null)
                                .build()
                        : OtlpHttpLogRecordExporter.builder()
                                .setEndpoint(host + to.httpPort() + "/v1/logs")
                                .addHeader("Authorization", "Bearer " + token)
                                .setCompression(compression)
                                .setTimeout(Await.PATIENCE)
                                .setRetryPolicy(null)
                                .build());
    }

    static LogRecordData block(String format, byte[] block) {
        return record(Attributes.of(FORMAT, format), record -> record.setAttribute(FORMAT, format)
                .setBody(Value.of(block)));
    }

    static LogRecordData block(TestBlock events) {
        return block(EVENTS, events.bytes());
    }

    static LogRecordData record(Attributes resource, Consumer<LogRecordBuilder> content) {
        List<LogRecordData> made = new ArrayList<>();
        try (SdkLoggerProvider provider = SdkLoggerProvider.builder()
                .setResource(Resource.create(resource))
                .addLogRecordProcessor((context, record) -> made.add(record.toLogRecordData()))
                .build()) {
            LogRecordBuilder record = provider.get("test").logRecordBuilder();
            content.accept(record);
            record.emit();
        }
        return made.get(0);
    }

    /** OK, or the failure's code as gRPC names it, and its message. */
    String export(LogRecordData... records) {
        return answer(exporter.export(List.of(records)));
    }

    static String answer(CompletableResultCode sent) {
        sent.join(Await.PATIENCE.toSeconds(), TimeUnit.SECONDS);
        Throwable failure = sent.getFailureThrowable();
        if (failure instanceof FailedExportException.GrpcExportException grpc && grpc.failedWithResponse()) {
            return grpc.getResponse().getStatusCode() + " " + grpc.getResponse().getStatusDescription();
        } else if (failure instanceof FailedExportException.HttpExportException http && http.failedWithResponse()) {
            return HTTP_CODES.get(http.getResponse().getStatusCode()) + " "
                    + new String(http.getResponse().getResponseBody(), UTF_8);
        }
        return sent.isSuccess() ? "OK" : "no answer: " + (failure == null ? "" : failure.getCause());
    }

    @Override
    public void close() {
        exporter.shutdown();
    }
}
