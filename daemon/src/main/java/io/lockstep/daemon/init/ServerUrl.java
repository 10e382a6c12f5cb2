package io.lockstep.daemon.init;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lockstep.config.text.Secret;
import io.lockstep.model.Problem;
import java.net.URLDecoder;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A server's URL, as keys of the configuration. No message repeats the URL, which may hold a password.
 *
 * @param password the URL's, which is not among the keys
 */
record ServerUrl(Map<String, String> keys, @Nullable Secret password) {
    static final String SOURCE_FORM = "mysql://USER@HOST:PORT or postgresql://USER@HOST:PORT/DATABASE";
    static final String CLICKHOUSE_FORM = "http://USER@HOST:8123 or https://USER@HOST:8443";

    /** Not {@code java.net.URI}, which finds no host in a name with an underscore, or in a list. */
    private static final Pattern URL = Pattern.compile(
            "(?:jdbc:)?(?<scheme>\\w+)://"
                    + "(?:(?<user>[^:/]*)(?::(?<password>.*))?@)?(?<host>[^@/?\\s]+)(?:/(?<path>[^@/?]*))?(?:\\?(?<query>[^@]*))?");

    private static final int LONGEST = 2_000;

    static ServerUrl source(String url) {
        Matcher parts = parse(url, "mysql|mariadb|postgres|postgresql", "The source", SOURCE_FORM);
        boolean postgres = parts.group("scheme").toLowerCase(Locale.ROOT).startsWith("postgres");
        String user = decode(parts.group("user"));
        String database = decode(parts.group("path"));
        if (user.isEmpty() || (postgres && database.isEmpty())) {
            throw new Problem.Refusal("The source's URL names no " + (user.isEmpty() ? "user" : "database") + ". Write "
                    + SOURCE_FORM + ".");
        }
        Map<String, String> keys = new LinkedHashMap<>();
        keys.put("database.hostname", parts.group("host"));
        keys.put("database.user", user);
        if (postgres) {
            keys.put("database.dbname", database);
        } else if (!database.isEmpty()) {
            keys.put("database.include.list", database.replaceAll("[^\\p{L}\\p{N}_-]", "\\\\$0"));
        }
        String query = parts.group("query");
        if (query != null) {
            if (!query.matches("(?i)ssl-?mode=[\\w-]+")) {
                throw new Problem.Refusal("The source's URL may have no option but sslmode. Give others with --set.");
            }
            String mode = query.substring(query.indexOf('=') + 1).toLowerCase(Locale.ROOT);
            keys.put(postgres ? "database.sslmode" : "database.ssl.mode", mode);
        }
        return new ServerUrl(keys, password(parts));
    }

    static ServerUrl clickHouse(String url) {
        Matcher parts = parse(url, "https?", "ClickHouse", CLICKHOUSE_FORM);
        if (!decode(parts.group("path")).isEmpty() || parts.group("query") != null) {
            throw new Problem.Refusal("ClickHouse's URL may have no database and no option: each table goes to a"
                    + " database with the name of its source's. Write " + CLICKHOUSE_FORM + ".");
        }
        Map<String, String> keys = new LinkedHashMap<>();
        keys.put("clickhouse.server.url", parts.group("scheme").toLowerCase(Locale.ROOT) + "://" + parts.group("host"));
        String user = decode(parts.group("user"));
        keys.put("clickhouse.server.user", user.isEmpty() ? "default" : user);
        return new ServerUrl(keys, password(parts));
    }

    private static Matcher parse(String url, String schemes, String server, String form) {
        Matcher parts = URL.matcher(url.strip());
        if (url.length() > LONGEST || !parts.matches() || !parts.group("scheme").matches("(?i)" + schemes)) {
            throw new Problem.Refusal(server + " must be given as " + form + ".");
        }
        return parts;
    }

    private static @Nullable Secret password(Matcher parts) {
        return parts.group("password") == null ? null : new Secret(decode(parts.group("password")));
    }

    private static String decode(@Nullable String part) {
        try {
            // A plus is a space only in a form.
            return part == null ? "" : URLDecoder.decode(part.replace("+", "%2B"), UTF_8);
        } catch (IllegalArgumentException quotesThePart) {
            throw new Problem.Refusal("A URL has a % that begins no escape. Write %25 for it.");
        }
    }
}
