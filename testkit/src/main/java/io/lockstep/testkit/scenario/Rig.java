package io.lockstep.testkit.scenario;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.lockstep.testkit.Await;
import io.lockstep.testkit.ClickHouseServer;
import io.lockstep.testkit.CommandResult;
import io.lockstep.testkit.Ports;
import io.lockstep.testkit.Scratch;
import io.lockstep.testkit.SourceServer;
import io.lockstep.testkit.SqlFailure;
import io.lockstep.testkit.TwoShards;
import io.lockstep.testkit.Unchecked;
import io.lockstep.testkit.oracle.Oracle;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A source, a ClickHouse and the product between them, driven from outside. It owns the two servers. */
public final class Rig implements AutoCloseable {
    private final SourceKind kind;
    private static final String SHARDS_KEY = "clickhouse.sharded.cluster";

    private final SourceServer ownSource;
    private final ClickHouseServer replica;
    private final Product product;
    private final Map<String, String> furtherSettings;
    private final Scratch folder = new Scratch();
    private final Map<String, String> config = new LinkedHashMap<>();
    private final Set<String> skipped = new HashSet<>();
    private volatile SourceServer source;
    private int mark;
    private @Nullable TwoShards shards;

    public Rig(Flavor flavor, Product product) {
        this(SourceKind.of(flavor), product, Map.of(), List.of());
    }

    public Rig(SourceKind kind, Product product, Map<String, String> furtherSettings, List<String> sourceArguments) {
        this.furtherSettings = furtherSettings;
        this.kind = kind;
        this.product = product;
        CompletableFuture<ClickHouseServer> starting = CompletableFuture.supplyAsync(ClickHouseServer::start);
        ownSource = kind.start(sourceArguments.toArray(String[]::new));
        source = ownSource;
        replica = starting.join();
    }

    public SourceKind kind() {
        return kind;
    }

    public Flavor flavor() {
        return kind.flavor();
    }

    public SourceServer source() {
        return source;
    }

    public ClickHouseServer replica() {
        return replica;
    }

    public Product product() {
        return product;
    }

    /** No daemon, empty servers, and the least configuration. Call it before each use. */
    public void reset() {
        product.kill();
        product.clearLog();
        source = ownSource;
        source.reset();
        replica.reset();
        skipped.clear();
        mark = 0;
        source.sql(
                "CREATE TABLE parity_mark (id int PRIMARY KEY, n int NOT NULL); INSERT INTO parity_mark VALUES (1, 0)");
        config.clear();
        config.putAll(flavor().settings());
        configure("name", "parity");
        configure("database.hostname", source.host());
        configure("database.port", source.port());
        configure("database.user", source.user());
        configure("database.password", source.password());
        configure("clickhouse.server.url", replica.host());
        configure("clickhouse.server.port", replica.port());
        configure("clickhouse.server.user", replica.user());
        configure("clickhouse.server.password", replica.password());
        configure("cli.port", Ports.free());
        configure("metrics.port", Ports.free());
        config.putAll(furtherSettings);
        if (shards != null) {
            shards.reset();
        }
        if (Boolean.getBoolean("lockstep.sharded")) {
            shard();
        }
    }

    /** From the next start until {@link #reset}, the replica is spread over two shards. */
    public TwoShards shard() {
        if (shards == null) {
            shards = new TwoShards(replica);
        }
        config.putIfAbsent(SHARDS_KEY, "two");
        return shards;
    }

    /** Runs a statement on ClickHouse, as a user would. */
    public void onReplica(String statement) {
        if (config.containsKey(SHARDS_KEY)) {
            shard().sql(statement);
        } else {
            replica.sql(statement);
        }
    }

    /** Each server on which a reader must find the replica. */
    private List<ClickHouseServer> replicas() {
        return config.getOrDefault(SHARDS_KEY, "").matches("|one") ? List.of(replica) : shard().servers();
    }

    /** A setting for the next start. */
    public void configure(String key, Object value) {
        config.put(key, value.toString());
    }

    /**
     * Writes and comparisons go to this server, until {@link #reset}. The configuration stays, and the caller closes
     * it.
     */
    public void pointAt(SourceServer other) {
        source = other;
    }

    /** From the next start, the daemon is given these hosts. */
    public void configureHosts(SourceServer... servers) {
        configure(
                "database.hostname",
                Stream.of(servers)
                        .map(server -> server.host() + ":" + server.port())
                        .collect(joining(",")));
    }

    /** From the next start, the daemon reaches the source through a proxy on this loopback port. */
    public void routeSourceThrough(int port) {
        configure("database.hostname", Ports.LOOPBACK);
        configure("database.port", port);
    }

    /** From the next start, the daemon reaches ClickHouse through a proxy on this loopback port. */
    public void routeReplicaThrough(int port) {
        configure("clickhouse.server.url", Ports.LOOPBACK);
        configure("clickhouse.server.port", port);
    }

    public Map<String, String> settings() {
        return Map.copyOf(config);
    }

    public Path configFile() {
        return folder.write(
                "lockstep.yml",
                config.entrySet().stream()
                        .map(entry -> entry.getKey() + ": '" + entry.getValue().replace("'", "''") + "'\n")
                        .collect(joining()));
    }

    /** Leaves {@code database.table} or {@code database.table.column} out of the comparison. */
    public void skip(String name) {
        skipped.add(name);
    }

    public void launch() {
        product.launch(configFile());
    }

    /** Runs another of the product's commands, with this configuration. */
    public CommandResult run(String... words) {
        return product.run(Stream.concat(
                        Stream.of(words), Stream.of("--config", configFile().toString()))
                .toList());
    }

    /** Launches the daemon, and waits until the replica is equal and the stream is live. */
    public void start() {
        launch();
        // The first mark may come by copy; the second comes by the stream.
        sync();
        writeMark();
        await(this::checkMark);
    }

    /** Waits until a fresh source write has arrived and every table equals its source. */
    public void sync() {
        writeMark();
        await(this::checkEqual);
    }

    public void await(Await.Check check) {
        await(Await.PATIENCE, check);
    }

    /** As {@link Await#untilAsserted}, but gives up at once if the daemon dies. */
    public void await(Duration patience, Await.Check check) {
        Await.untilAsserted(patience, () -> {
            if (product.hasDied()) {
                throw new Await.Hopeless("the daemon ended by itself:\n" + product.log());
            }
            check.run();
        });
    }

    /** A mark is a write to a table of its own. Gives its number. */
    public int writeMark() {
        mark++;
        Unchecked.run(() -> {
            try (Connection connection = source.connect();
                    Statement statement = connection.createStatement()) {
                statement.execute("UPDATE parity_mark SET n = " + mark);
            }
        });
        return mark;
    }

    public int arrivedMark() {
        return Integer.parseInt(replica.sql("SELECT max(n) FROM app.parity_mark FINAL"));
    }

    public boolean markHasArrived() {
        return arrivedMark() == mark;
    }

    public void checkMark() {
        if (!markHasArrived()) {
            throw new AssertionError("the stream did not reach the last source write");
        }
    }

    /** Throws unless the last mark has arrived and every table equals its source. */
    public void checkEqual() {
        checkMark();
        List<String> databases =
                List.of(config.getOrDefault("database.include.list", "app").split(","));
        for (ClickHouseServer server : replicas()) {
            List<String> differences = new Oracle(source, server, databases, skipped).differences();
            if (!differences.isEmpty()) {
                throw new AssertionError(String.join("\n", differences));
            }
        }
    }

    /** Throws if any version of any row in ClickHouse, deleted or not, or the daemon's log has this text. */
    public void checkNowhere(String text) {
        replicas().forEach(server -> checkNowhere(text, server));
    }

    private void checkNowhere(String text, ClickHouseServer server) {
        List<String> holders = new ArrayList<>(holders(text, server));
        if (product.log().contains(text)) {
            holders.add("the log");
        }
        if (!holders.isEmpty()) {
            throw new AssertionError(text + " is in " + String.join(", ", holders));
        }
    }

    /** A table that goes during the search may have been renamed, so the search then begins again. */
    private static List<String> holders(String text, ClickHouseServer server) {
        String tables = """
                SELECT '`' || database || '`.`' || replaceAll(name, '`', '``') || '`' FROM system.tables
                WHERE engine LIKE '%MergeTree' AND database != 'system' FORMAT TSVRaw""";
        String search = "SELECT count() FROM %s WHERE position(toString(tuple(*)), unhex('%s')) > 0 SETTINGS"
                + " apply_deleted_mask = 0";
        String hex = HexFormat.of().formatHex(text.getBytes(UTF_8));
        String listed = server.sql(tables);
        try {
            return listed.lines()
                    .filter(table -> !server.sql(search.formatted(table, hex)).equals("0"))
                    .toList();
        } catch (SqlFailure failure) {
            if (server.sql(tables).equals(listed)) {
                throw failure;
            }
            return holders(text, server);
        }
    }

    /** Throws while the saved state holds a backfill or a journal, as it may briefly after both sides are equal. */
    public void checkSettled() {
        String open =
                "SELECT key FROM lockstep.state FINAL WHERE JSONLength(value, 'debts') > 0 OR (key = 'journal' AND value != '[]')";
        String unfinished = replica.sql(open);
        if (!unfinished.isEmpty()) {
            throw new AssertionError("the saved state has unfinished work: " + unfinished);
        }
    }

    @Override
    public void close() {
        try (folder;
                ownSource;
                replica) {
            product.kill();
            if (shards != null) {
                shards.close();
            }
        }
    }
}
