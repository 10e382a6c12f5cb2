package io.lockstep.connect.sink.table;

import static java.util.Objects.requireNonNullElse;

import io.lockstep.config.Config;
import io.lockstep.config.Settings;
import io.lockstep.config.load.ConfigLoader;
import io.lockstep.config.text.NameLimit;
import io.lockstep.connect.sink.envelope.CapturedName;
import io.lockstep.connect.sink.envelope.DebeziumConnector;
import io.lockstep.connect.sink.envelope.Placeholder;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.writer.table.TableOwnership;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The sink's configuration. The keys that it shares with the daemon are read by the daemon's own loader. */
public final class SinkSettings {
    public static final String TOPIC_TABLES = "clickhouse.topic2table.map";
    public static final String PLACEHOLDER = "unavailable.value.placeholder";
    public static final String PATIENCE = "wait.for.other.partitions.ms";
    public static final long DEFAULT_PATIENCE_MILLIS = 300_000;

    private static final Pattern NOT_THE_LOADERS = Pattern.compile(
            "name|connector\\..*|tasks?\\..*|topics(\\.regex)?|(key|value|header)\\.converter.*|config\\.action\\.reload"
                    + "|(errors|transforms|predicates|consumer|producer|admin|database)(\\..*)?");

    /** What the daemon does and the sink does not, with what to do instead. */
    private static final Map<String, String> REFUSED = Map.of(
            "(database|schema|table|column)\\.(include|exclude)\\.list|column\\.(mask|truncate)\\..*",
            "The sink writes all that its topics hold. Give lists and masks to Debezium's connector.",
            "clickhouse\\.sharded\\..*",
            "The sink does not write to a sharded ClickHouse. Remove the key, or run a pipeline instead.",
            "databases\\..*\\.(where|merge_into)|consistent\\..*|verify\\..*|replication\\.history\\.enable",
            "The sink has no row filters, merged tables, consistent views, history mode or scheduled verification."
                    + " Remove the key, or run a pipeline instead.");

    private final Map<String, String> shared = new HashMap<>();
    private final Map<String, List<String>> errors = new TreeMap<>();
    private final Map<String, String> topicTables = new HashMap<>();
    private final Map<String, Settings> byDatabase = new HashMap<>();
    private final Map<String, String> given;
    private Placeholder placeholder = new Placeholder(Placeholder.DEFAULT);
    private Duration patience = Duration.ofMillis(DEFAULT_PATIENCE_MILLIS);
    private List<String> warnings = List.of();

    /** Never throws: see {@link #errors}. */
    public SinkSettings(Map<String, String> given) {
        this.given = given;
        // Several tasks share a worker's heap.
        shared.put("buffer.max.bytes", "32MiB");
        shared.put("insert.max.bytes", "8MiB");
        given.forEach((key, value) -> {
            if (value != null) {
                read(key, value);
            }
        });
        try {
            warnings = load("").warnings();
        } catch (Problem.Refusal refusal) {
            // Each line after the first begins with its key.
            String.valueOf(refusal.getMessage())
                    .lines()
                    .skip(1)
                    .map(String::strip)
                    .filter(line -> !line.startsWith("(warning)"))
                    .forEach(line -> refuse(line.split(" ", 2)[0], line));
        }
    }

    private void read(String key, String value) {
        Optional<String> refusal = REFUSED.entrySet().stream()
                .filter(rule -> key.matches(rule.getKey()))
                .map(Map.Entry::getValue)
                .findFirst();
        if (refusal.isPresent()) {
            if (!value.isBlank() && !value.equalsIgnoreCase("false")) {
                // The rest of a mask's key may be its salt.
                refuse(key, key.replaceFirst("^(column\\.mask)\\..*", "$1") + " cannot be followed. " + refusal.get());
            }
        } else if (key.equals(TOPIC_TABLES)) {
            readTopicTables(value);
        } else if (key.equals(PLACEHOLDER) && value.matches("(?s)hex:(\\p{XDigit}{2})+|(?!hex:).+")) {
            placeholder = new Placeholder(value);
        } else if (key.equals(PLACEHOLDER)) {
            refuse(key, key + " must be the text that Debezium has under that key, or hex: and its bytes.");
        } else if (key.equals(PATIENCE) && value.strip().matches("\\d{1,12}")) {
            patience = Duration.ofMillis(Long.parseLong(value.strip()));
        } else if (key.equals(PATIENCE)) {
            refuse(key, key + " must be a whole number of milliseconds.");
        } else if (!NOT_THE_LOADERS.matcher(key).matches()) {
            // Connect has filled in its own references, and the rest is text.
            shared.put(key, value.replace("${", "$${"));
        }
    }

    private void readTopicTables(String pairs) {
        for (String pair : pairs.isBlank() ? new String[0] : pairs.split(",", 0)) {
            List<String> sides =
                    Stream.of(pair.split(":", 2)).map(String::strip).toList();
            if (sides.size() < 2 || sides.contains("") || topicTables.put(sides.get(0), sides.get(1)) != null) {
                refuse(TOPIC_TABLES, TOPIC_TABLES + " must be topic:table,topic:table, with each topic once.");
                return;
            }
        }
    }

    private void refuse(String key, String message) {
        errors.computeIfAbsent(key, any -> new ArrayList<>()).add(message);
    }

    /** The loader wants a source, and takes names from its kind. No connection is made to it. */
    private Config load(String postgresDatabase) {
        Map<String, String> keys = new HashMap<>(shared);
        keys.putAll(
                Map.of("name", TableOwnership.SINK, "database.hostname", "unused.invalid", "database.user", "unused"));
        keys.put("database.dbname", postgresDatabase.replace("${", "$${"));
        return ConfigLoader.fromMap(keys);
    }

    /** What is wrong, by key. Nothing else may be asked unless this is empty. */
    public Map<String, List<String>> errors() {
        return errors;
    }

    public List<String> warnings() {
        return warnings;
    }

    public String connectorName() {
        return given.getOrDefault("name", "");
    }

    boolean subscribesTo(String topic) {
        String listed = requireNonNullElse(given.get("topics"), "");
        return Stream.of(listed.split(",")).map(String::strip).anyMatch(topic::equals)
                || topic.matches(
                        requireNonNullElse(given.get("topics.regex"), "").strip());
    }

    /** Whether the value converter is known to leave a NULL alone where its column has a default. */
    boolean keepsNulls() {
        return "false".equals(given.get("value.converter.replace.null.with.default"))
                || "true".equals(given.get("value.converter.ignore.default.for.nullables"));
    }

    public Placeholder placeholder() {
        return placeholder;
    }

    /** How long a record waits for one that it builds on, and that another partition has yet to bring. */
    public Duration patience() {
        return patience;
    }

    /** The settings that are the same for every source. */
    public Settings common() {
        return byDatabase.computeIfAbsent("", database -> load(database).settings());
    }

    /** A source that has schemas is named like PostgreSQL. */
    Settings of(CapturedName table) {
        return byDatabase.computeIfAbsent(table.schema().isEmpty() ? "" : table.database(), database -> load(database)
                .settings());
    }

    /** SQL Server's {@code dbo} is what {@code public} is to PostgreSQL. */
    static TableId id(CapturedName table, DebeziumConnector connector) {
        boolean dbo =
                connector == DebeziumConnector.SQL_SERVER && table.schema().equals("dbo");
        return new TableId(
                table.schema().isEmpty() ? table.database() : dbo ? "public" : table.schema(), table.table());
    }

    TableId replicaOf(CapturedName table, DebeziumConnector connector, String topic) {
        TableId usual = of(table).naming().replicaOf(id(table, connector));
        String mapped = topicTables.get(topic);
        return mapped == null ? usual : NameLimit.fit(new TableId(usual.namespace(), mapped));
    }
}
