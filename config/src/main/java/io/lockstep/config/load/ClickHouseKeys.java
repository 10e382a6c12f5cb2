package io.lockstep.config.load;

import io.lockstep.config.ClickHouseSettings;
import io.lockstep.config.ShardSettings;
import io.lockstep.config.SourceSettings;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the keys of the ClickHouse connection. */
final class ClickHouseKeys {
    static final int HTTP_PORT = 8123;
    static final int HTTPS_PORT = 8443;

    static final String SHARDS_KEY = "clickhouse.sharded.cluster";

    private static final String ADDRESSES_KEY = "clickhouse.sharded.addresses";
    private static final String URL_KEY = "clickhouse.server.url";
    private static final String PORT_KEY = "clickhouse.server.port";
    private static final String OPTIONS_KEY = "clickhouse.jdbc.params";
    private static final Pattern URL =
            Pattern.compile("(?i)(?:(https?)://)?(" + Hosts.NAME + ")(?::([1-9]\\d{0,4}))?/?");
    /** Only connection options. The writer sets those for retries, time-outs, formats and server settings. */
    private static final Pattern HARMLESS = Pattern.compile("ssl.*|(trust|key)_store.*|proxy_.+|http_header_.+");

    private ClickHouseKeys() {}

    static ClickHouseSettings connection(ConfigKeys keys, boolean altinity) {
        String url =
                altinity ? keys.text(URL_KEY).orElse("localhost") : keys.required(URL_KEY, "ClickHouse's host name");
        Matcher parts = URL.matcher(url);
        boolean valid = parts.matches() && (parts.group(3) == null || Integer.parseInt(parts.group(3)) <= 65_535);
        if (!valid && !url.isEmpty()) {
            keys.refuse(URL_KEY, "must be a host name, or http(s)://host:port with no user and no path.");
        }
        Optional<String> scheme = Optional.ofNullable(valid ? parts.group(1) : null);
        Optional<Integer> portInUrl =
                Optional.ofNullable(valid ? parts.group(3) : null).map(Integer::valueOf);
        Optional<Integer> port = keys.parsed(PORT_KEY, Format.number(1, 65_535)).or(() -> portInUrl);
        if (portInUrl.isPresent() && !portInUrl.equals(port)) {
            keys.refuse(PORT_KEY, "differs from the port in " + URL_KEY + ". Keep one of them.");
        }
        Map<String, String> options = options(keys);
        boolean sslOption = Boolean.parseBoolean(options.remove("ssl"));
        boolean tls = keys.flag(
                "clickhouse.server.tls",
                sslOption || scheme.map("https"::equalsIgnoreCase).orElse(port.orElse(0) == HTTPS_PORT));
        boolean replicated = keys.flag("auto.create.tables.replicated", false);
        String host = valid ? parts.group(2) : "";
        int httpPort = port.orElse(tls ? HTTPS_PORT : HTTP_PORT);
        String cluster = keys.text("clickhouse.cluster").orElse(replicated ? "{cluster}" : null);
        ShardSettings shards = shards(keys, httpPort);
        if (shards != null && cluster != null) {
            keys.refuse(
                    SHARDS_KEY,
                    "does not work with replicated tables. Remove it, or remove clickhouse.cluster and auto.create.tables.replicated.");
        }
        return new ClickHouseSettings(
                host,
                httpPort,
                tls,
                keys.text("clickhouse.server.user").orElse("default"),
                keys.secret("clickhouse.server.password"),
                Map.copyOf(options),
                keys.text("clickhouse.state.database").orElse("lockstep"),
                keys.flag("clickhouse.compress", !Hosts.isLoopback(host)),
                cluster,
                shards);
    }

    private static @Nullable ShardSettings shards(ConfigKeys keys, int defaultPort) {
        String form =
                "pairs of a shard's host in the cluster and its HTTP address, such as ch2=10.0.0.2:8123,ch3=10.0.0.3";
        Map<String, SourceSettings.Address> addresses = new HashMap<>();
        keys.parsed(ADDRESSES_KEY, Format.pairs("=", form))
                .orElse(Map.of())
                .forEach((shard, address) -> Hosts.addresses(address, defaultPort)
                        .ifPresentOrElse(
                                found -> addresses.put(shard, found.get(0)),
                                () -> keys.refuse(ADDRESSES_KEY, "must be " + form + ".")));
        Optional<String> cluster = keys.text(SHARDS_KEY);
        if (cluster.isEmpty() && !addresses.isEmpty()) {
            keys.warn(ADDRESSES_KEY, "has no effect without " + SHARDS_KEY + ".");
        }
        return cluster.map(name -> new ShardSettings(name, Map.copyOf(addresses)))
                .orElse(null);
    }

    private static Map<String, String> options(ConfigKeys keys) {
        Map<String, String> options = new HashMap<>(keys.parsed(OPTIONS_KEY, Format.pairs("=", "name=value,name=value"))
                .orElse(Map.of()));
        if (options.keySet().removeIf(HARMLESS.asMatchPredicate().negate())) {
            keys.warn(OPTIONS_KEY, "is used only for its TLS, proxy and HTTP header options; Lockstep sets the rest.");
        }
        return options;
    }
}
