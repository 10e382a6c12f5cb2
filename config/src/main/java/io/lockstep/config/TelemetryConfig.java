package io.lockstep.config;

import io.lockstep.config.text.Secret;
import io.lockstep.model.TableId;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The configuration of the {@code telemetry} command, validated.
 *
 * @param clickHouse null if samples are only exported
 * @param source null if nothing is sampled
 * @param export null if samples go to no collector
 * @param service only its log settings apply
 */
public record TelemetryConfig(
        Listening listening,
        Routing routing,
        @Nullable ClickHouseSettings clickHouse,
        @Nullable SourceSettings source,
        Duration sampleInterval,
        @Nullable Export export,
        ServiceSettings service,
        List<String> warnings) {
    /** The values of {@code pg_stat_ch.block_format} that have a route by default. */
    public static final String EVENTS_FORMAT = "arrow_events_raw";

    public static final String QUERY_LOGS_FORMAT = "arrow_ipc";
    public static final String SAMPLES_FORMAT = "arrow_statement_samples";

    /**
     * The receiver's ports and limits.
     *
     * @param address loopback unless there is a token
     * @param requestBytes the largest request, also once its gzip is undone
     * @param blockBytes the largest Arrow block, once its buffers are decompressed
     * @param bufferBytes the most that all requests hold at one time
     */
    public record Listening(
            String address,
            int grpcPort,
            int httpPort,
            @Nullable Secret token,
            int requestBytes,
            int blockBytes,
            int bufferBytes) {}

    /**
     * Which table gets what.
     *
     * @param routes by block format
     * @param snapshots holds each sampler's last totals
     */
    public record Routing(Map<String, TableId> routes, TableId defaultTable, TableId snapshots, Duration retention) {}

    /** A collector's OTLP port for gRPC. */
    public record Export(
            SourceSettings.Address address,
            boolean tls,
            @Nullable Secret token,
            int blockBytes) {}
}
