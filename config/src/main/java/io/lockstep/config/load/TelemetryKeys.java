package io.lockstep.config.load;

import io.lockstep.config.ClickHouseSettings;
import io.lockstep.config.SourceSettings;
import io.lockstep.config.TelemetryConfig;
import io.lockstep.config.TelemetryConfig.Export;
import io.lockstep.config.TelemetryConfig.Listening;
import io.lockstep.config.TelemetryConfig.Routing;
import io.lockstep.config.text.Secret;
import io.lockstep.model.TableId;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the keys of the {@code telemetry} command. */
record TelemetryKeys(ConfigKeys keys) {
    static final Pattern OWN = Pattern.compile("telemetry(\\..*)?");

    private static final int MIB = 1 << 20;
    private static final int OTLP_GRPC_PORT = 4317;
    private static final String ADDRESS_KEY = "telemetry.otlp.address";
    private static final String ROUTES_KEY = "telemetry.routes";
    private static final String ENDPOINT_KEY = "telemetry.export.endpoint";
    private static final String NAME = "[\\p{L}\\p{N}_-]{1,100}";
    private static final String TABLE = "(" + NAME + "\\.)?" + NAME;
    private static final Format<String> TOKEN = Format.matching("[!-~]+", "ASCII without spaces");
    private static final Pattern ENDPOINT = Pattern.compile("(?i)http(s?)://([^/@,\\s]+)/?");

    /** A TTL beyond DateTime's last year, 2106, would wrap around and expire every row. */
    private static final Duration LONGEST_RETENTION = Duration.ofDays(3650);

    /** Room for the schema and the longest statement. */
    private static final int SMALLEST_EXPORTED_BLOCK = 64 << 10;

    TelemetryConfig read() {
        Export export = export();
        boolean hasSource = keys.text("database.hostname").isPresent();
        boolean samples = keys.flag("telemetry.sample.enable", hasSource || export != null);
        if (export != null && !samples) {
            keys.refuse(ENDPOINT_KEY, "gets only samples. Remove it, or remove telemetry.sample.enable.");
        }
        boolean stores = keys.text("clickhouse.server.url").isPresent() || export == null;
        return new TelemetryConfig(
                listening(),
                routing(),
                stores ? clickHouse() : null,
                samples ? SourceKeys.connection(keys, false) : null,
                keys.parsed("telemetry.sample.interval", Format.SHORT_DURATION).orElse(Duration.ofMinutes(1)),
                export,
                ServiceKeys.read(keys),
                List.of());
    }

    /** Telemetry's tables are never sharded: they are on the server that is named. */
    private ClickHouseSettings clickHouse() {
        ClickHouseSettings given = ClickHouseKeys.connection(keys, false);
        return given.shards() == null ? given : given.at(given.host(), given.port());
    }

    private Listening listening() {
        String address = keys.text(ADDRESS_KEY).orElse("127.0.0.1");
        Secret token = token("telemetry.otlp.token");
        if (!Hosts.isValid(address)) {
            keys.refuse(ADDRESS_KEY, "must be an address without a port, such as 127.0.0.1 or 0.0.0.0.");
        } else if (!Hosts.isLoopback(address) && token == null) {
            keys.refuse(
                    ADDRESS_KEY,
                    "is not loopback, so anyone who can reach it could write to ClickHouse. Set telemetry.otlp.token.");
        }
        int grpc = keys.number("telemetry.otlp.grpc.port", 0, 65_535, OTLP_GRPC_PORT);
        int http = keys.number("telemetry.otlp.http.port", 0, 65_535, 4318);
        if (grpc == http && grpc != 0) {
            keys.refuse("telemetry.otlp.http.port", "must differ from telemetry.otlp.grpc.port.");
        }
        int request = bytes("telemetry.otlp.max.request.bytes", 16 * MIB);
        int buffer = bytes("telemetry.otlp.buffer.bytes", Math.max(request, 48 * MIB));
        if (buffer < request) {
            keys.refuse("telemetry.otlp.buffer.bytes", "must be at least telemetry.otlp.max.request.bytes.");
        }
        int block = bytes("telemetry.otlp.max.block.bytes", Math.max(request, 64 * MIB));
        return new Listening(address, grpc, http, token, request, block, buffer);
    }

    private Routing routing() {
        String database = keys.parsed("telemetry.database", Format.matching(NAME, "letters, digits, _ and -"))
                .orElse("pg_stat_ch");
        Map<String, String> names = new HashMap<>(Map.of(
                TelemetryConfig.EVENTS_FORMAT, "events_raw",
                TelemetryConfig.QUERY_LOGS_FORMAT, "query_logs_arrow",
                TelemetryConfig.SAMPLES_FORMAT, "statement_samples"));
        String form = "pairs of a block format and a table, such as arrow_ipc=old_events,my_format=logs.mine";
        names.putAll(keys.parsed(ROUTES_KEY, Format.pairs("=", form)).orElse(Map.of()));
        Map<String, TableId> routes = new HashMap<>();
        names.forEach((format, name) -> {
            if (name.matches(TABLE)) {
                routes.put(format, table(database, name));
            } else {
                keys.refuse(ROUTES_KEY, "must be " + form + ".");
            }
        });
        TableId fallback = table(
                database,
                keys.parsed("telemetry.default.table", Format.matching(TABLE, "a table or database.table"))
                        .orElse("otel_logs"));
        TableId snapshots = new TableId(database, "statement_snapshots");
        if (routes.containsValue(fallback) || routes.containsValue(snapshots) || fallback.equals(snapshots)) {
            keys.refuse(
                    ROUTES_KEY,
                    "and telemetry.default.table must name different tables, and neither statement_snapshots.");
        }
        Set<String> builtIn = Set.of(
                TelemetryConfig.EVENTS_FORMAT, TelemetryConfig.QUERY_LOGS_FORMAT, TelemetryConfig.SAMPLES_FORMAT);
        if (builtIn.stream()
                        .map(names::get)
                        .map(name -> table(database, name))
                        .distinct()
                        .count()
                < builtIn.size()) {
            keys.refuse(ROUTES_KEY, "sends formats with different column types to one table. Give each its own.");
        }
        Duration retention = keys.parsed("telemetry.retention", Format.DURATION).orElse(Duration.ofDays(30));
        if (retention.compareTo(LONGEST_RETENTION) > 0) {
            keys.refuse("telemetry.retention", "must be at most " + LONGEST_RETENTION.toDays() + "d.");
        }
        return new Routing(Map.copyOf(routes), fallback, snapshots, retention);
    }

    private @Nullable Export export() {
        Secret token = token("telemetry.export.token");
        int blockBytes = bytes("telemetry.export.block.bytes", 3 * MIB);
        if (blockBytes < SMALLEST_EXPORTED_BLOCK) {
            keys.refuse("telemetry.export.block.bytes", "must be at least 64KiB.");
        }
        Format<Export> format =
                new Format<>("the collector's gRPC port as http(s)://host:port, with no user and no path", text -> {
                    Matcher parts = ENDPOINT.matcher(text);
                    return !parts.matches()
                            ? Optional.empty()
                            : Hosts.addresses(parts.group(2), OTLP_GRPC_PORT).map(found -> {
                                SourceSettings.Address address = found.get(0);
                                return new Export(address, !parts.group(1).isEmpty(), token, blockBytes);
                            });
                });
        return keys.parsed(ENDPOINT_KEY, format).orElse(null);
    }

    private @Nullable Secret token(String key) {
        return keys.parsed(key, TOKEN).map(Secret::new).orElse(null);
    }

    private int bytes(String key, int otherwise) {
        return keys.parsed(key, Format.bytes(1)).map(Long::intValue).orElse(otherwise);
    }

    private static TableId table(String database, String name) {
        int dot = name.indexOf('.');
        return new TableId(dot < 0 ? database : name.substring(0, dot), name.substring(dot + 1));
    }
}
