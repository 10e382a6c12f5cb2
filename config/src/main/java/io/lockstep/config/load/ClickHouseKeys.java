package io.lockstep.config.load;

import io.lockstep.config.ClickHouseSettings;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the keys of the ClickHouse connection. */
final class ClickHouseKeys {
    static final int HTTP_PORT = 8123;
    static final int HTTPS_PORT = 8443;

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
        return new ClickHouseSettings(
                host,
                port.orElse(tls ? HTTPS_PORT : HTTP_PORT),
                tls,
                keys.text("clickhouse.server.user").orElse("default"),
                keys.secret("clickhouse.server.password"),
                Map.copyOf(options),
                keys.text("clickhouse.state.database").orElse("lockstep"),
                keys.flag("clickhouse.compress", !Hosts.isLoopback(host)),
                keys.text("clickhouse.cluster").orElse(replicated ? "{cluster}" : null));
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
