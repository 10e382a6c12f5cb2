package io.lockstep.config.load;

import io.lockstep.config.SourceSettings;
import io.lockstep.config.SourceSettings.Address;
import io.lockstep.config.SourceSettings.Kind;
import io.lockstep.config.filter.TableFilter;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads the source's connection, and which of its tables are wanted. */
final class SourceKeys {
    private static final String HOST_KEY = "database.hostname";
    private static final String INCLUDE = ".include.list";
    private static final int MYSQL_PORT = 3306;
    private static final int POSTGRES_PORT = 5432;
    private static final Format<Kind> CONNECTOR = new Format<>(
            "io.debezium.connector.mysql.MySqlConnector or io.debezium.connector.postgresql.PostgresConnector",
            text -> Stream.of(Kind.values())
                    .filter(kind -> text.toUpperCase(Locale.ROOT)
                            .replace("MARIADB", "MYSQL")
                            .contains(kind.name()))
                    .findFirst());
    private static final Format<String> SERVER_ID =
            new Format<>("a whole number from 1 to 4294967295", text -> Optional.of(text)
                    .filter(id -> id.matches("[1-9]\\d{0,9}") && Long.parseLong(id) < 1L << 32));
    private static final Format<String> SLOT =
            Format.matching("[a-z0-9_]{1,63}", "up to 63 lower-case letters, digits and underscores");
    private static final Format<String> MYSQL_TLS =
            withMariaDbNames(modes("disabled", "preferred", "required", "verify_ca", "verify_identity"));
    private static final Format<String> POSTGRES_TLS =
            modes("disable", "allow", "prefer", "require", "verify-ca", "verify-full");
    private static final List<String> MYSQL_OPTIONS = List.of(
            "database.ssl.keystore",
            "database.ssl.keystore.password",
            "database.ssl.truststore",
            "database.ssl.truststore.password",
            "database.allowPublicKeyRetrieval",
            "database.serverRSAPublicKeyFile");
    private static final List<String> POSTGRES_OPTIONS = List.of(
            "database.sslcert",
            "database.sslkey",
            "database.sslpassword",
            "database.sslrootcert",
            "database.sslfactory",
            "publication.name");

    private SourceKeys() {}

    static SourceSettings connection(ConfigKeys keys, boolean altinity) {
        Optional<Integer> port = keys.parsed("database.port", Format.number(1, 65_535));
        boolean looksLikePostgres = keys.text("database.dbname").isPresent()
                || port.orElse(0) == POSTGRES_PORT
                || keys.text(HOST_KEY).orElse("").endsWith(":" + POSTGRES_PORT);
        Kind kind = keys.parsed("connector.class", CONNECTOR).orElse(looksLikePostgres ? Kind.POSTGRES : Kind.MYSQL);
        boolean postgres = kind == Kind.POSTGRES;
        List<Address> addresses = addresses(keys, port.orElse(postgres ? POSTGRES_PORT : MYSQL_PORT));
        Map<String, String> mysqlOptions =
                options(keys, MYSQL_OPTIONS, Map.of("database.server.id", SERVER_ID, "database.ssl.mode", MYSQL_TLS));
        Map<String, String> postgresOptions =
                options(keys, POSTGRES_OPTIONS, Map.of("slot.name", SLOT, "database.sslmode", POSTGRES_TLS));
        String foreignTls = postgres ? "database.ssl.mode" : "database.sslmode";
        if (keys.text(foreignTls)
                .filter(mode -> mode.matches("(?i)require.*|verify.*|trust"))
                .isPresent()) {
            keys.refuse(
                    foreignTls,
                    "would not demand TLS: MySQL's key is database.ssl.mode, PostgreSQL's database.sslmode.");
        }
        if (altinity) {
            postgresOptions.putIfAbsent("slot.name", "debezium");
            postgresOptions.putIfAbsent("publication.name", "dbz_publication");
        }
        return new SourceSettings(
                kind,
                addresses,
                keys.required("database.user", "the source's replication user"),
                keys.secret("database.password"),
                postgres ? keys.required("database.dbname", "the PostgreSQL database to replicate") : "",
                Map.copyOf(postgres ? postgresOptions : mysqlOptions));
    }

    /** A host's own port wins over {@code database.port}. */
    private static List<Address> addresses(ConfigKeys keys, int defaultPort) {
        keys.required(HOST_KEY, "the source's host name");
        Format<List<Address>> format = new Format<>(
                "one or more of host, host:port or [IPv6]:port, separated by commas and with no scheme",
                text -> Hosts.addresses(text, defaultPort));
        return keys.parsed(HOST_KEY, format).orElse(List.of(new Address("", defaultPort)));
    }

    static TableFilter filter(ConfigKeys keys, SourceSettings source) {
        boolean postgres = source.kind() == Kind.POSTGRES;
        String own = postgres ? "schema" : "database";
        String other = postgres ? "database" : "schema";
        if (keys.text(other + INCLUDE).isPresent()) {
            keys.warn(other + INCLUDE, "has no effect on this source; use " + own + INCLUDE + ".");
        }
        // MySQL's users say schema for database, and an exclusion holds under either word.
        return new TableFilter(rule(keys, own, other), rule(keys, "table"), rule(keys, "column"), source.database());
    }

    private static TableFilter.NameRule rule(ConfigKeys keys, String... levels) {
        return new TableFilter.NameRule(
                keys.parsed(levels[0] + INCLUDE, Format.NAME_PATTERNS).orElse(List.of()),
                Stream.of(levels)
                        .flatMap(level ->
                                keys.parsed(level + ".exclude.list", Format.EXCLUSIONS).orElse(List.of()).stream())
                        .toList());
    }

    private static Map<String, String> options(
            ConfigKeys keys, List<String> free, Map<String, Format<String>> checked) {
        Map<String, String> options = new TreeMap<>();
        free.forEach(key -> keys.text(key).ifPresent(value -> options.put(key, value)));
        new TreeMap<>(checked)
                .forEach((key, format) -> keys.parsed(key, format).ifPresent(value -> options.put(key, value)));
        return options;
    }

    /** Debezium's MariaDB connector has other names for the same modes. */
    private static Format<String> withMariaDbNames(Format<String> modes) {
        Map<String, String> names = Map.of(
                "disable", "disabled", "trust", "required", "verify-ca", "verify_ca", "verify-full", "verify_identity");
        return new Format<>(modes.expected(), text -> modes.parser()
                .apply(names.getOrDefault(text.toLowerCase(Locale.ROOT), text)));
    }

    private static Format<String> modes(String... names) {
        return Format.oneOf(Stream.of(names).collect(Collectors.toMap(name -> name, name -> name)));
    }
}
