package io.lockstep.source.mysql;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.config.Settings;
import io.lockstep.config.load.ConfigLoader;
import io.lockstep.model.Change;
import io.lockstep.model.Position;
import io.lockstep.model.Row;
import io.lockstep.model.RowChange;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.SourceState;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.model.source.ChangeStream;
import io.lockstep.model.source.Source;
import io.lockstep.model.source.StreamStart;
import io.lockstep.model.source.TableReader;
import io.lockstep.testkit.Await;
import io.lockstep.testkit.MySqlServer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/** Consumes change streams as the engine would, into tables in memory. It reads the source only on request. */
public final class InMemoryReplica implements AutoCloseable {
    public final List<Change> changes = new ArrayList<>();
    public final Map<String, String> state = new HashMap<>();
    public final Map<TableId, TableSchema> schemas = new HashMap<>();
    /** Each table that has been read whole, as often as it was. */
    public final List<String> copied = new ArrayList<>();

    public Position position;

    private final Map<TableId, List<Row>> tables = new HashMap<>();
    private final Set<TableId> backfills = new LinkedHashSet<>();
    private final List<Change.RequestRefetch> refetches = new ArrayList<>();
    private ChangeStream stream;
    private long token;

    public static MySqlSource source(MySqlServer server, Object... keysAndValues) {
        return new MySqlSource(settings(server, keysAndValues));
    }

    public static Settings settings(MySqlServer server, Object... keysAndValues) {
        Map<String, Object> keys = new HashMap<>(Map.of(
                "database.hostname", server.host(),
                "database.port", server.port(),
                "database.user", server.user(),
                "database.password", server.password(),
                "clickhouse.server.url", "127.0.0.1"));
        for (int i = 0; i < keysAndValues.length; i += 2) {
            keys.put((String) keysAndValues[i], keysAndValues[i + 1]);
        }
        return ConfigLoader.fromMap(keys).settings();
    }

    public static TableId table(String name) {
        return new TableId("app", name);
    }

    public InMemoryReplica open(Source source, StreamStart start) {
        close();
        stream = source.open(start);
        return this;
    }

    /** Begins at the end of the log, and forgets that it has copied. */
    public InMemoryReplica start(Source source) {
        open(source, new StreamStart.Fresh()).sync();
        copied.clear();
        changes.clear();
        return this;
    }

    public InMemoryReplica resume(Source source) {
        return open(source, new StreamStart.Resume(position, Map.copyOf(state), false));
    }

    public ChangeStream stream() {
        return stream;
    }

    /** Applies all that has happened so far, and then runs the refetches and backfills. The source must be quiet. */
    public InMemoryReplica sync() {
        Change.Watermark watermark = new Change.Watermark(++token);
        stream.requestWatermark(token);
        long deadline = System.nanoTime() + Await.PATIENCE.toNanos();
        while (!changes.contains(watermark)) {
            assertThat(System.nanoTime()).as("the watermark's arrival").isLessThan(deadline);
            stream.poll(Duration.ofMillis(100)).forEach(this::apply);
        }
        refetches.stream().filter(keys -> schemas.containsKey(keys.table())).forEach(this::refetch);
        refetches.clear();
        for (TableId table : backfills) {
            tables.put(table, read(table));
            copied.add(table.name());
        }
        backfills.clear();
        return this;
    }

    /** Requires that the stream has given the very values that a read gives. */
    public void assertEqualsSource() {
        sync();
        tables.forEach(
                (table, rows) -> assertThat(printed(rows)).as("%s", table).isEqualTo(printed(read(table))));
    }

    public <T extends Change> List<T> delivered(Class<T> type) {
        return changes.stream().filter(type::isInstance).map(type::cast).toList();
    }

    public List<Row> rows(String table) {
        return tables.get(table(table));
    }

    private static List<String> printed(List<Row> rows) {
        return rows.stream()
                .map(row -> IntStream.range(0, row.size())
                        .mapToObj(i -> printed(row.get(i)))
                        .collect(joining(" | ")))
                .sorted()
                .toList();
    }

    private static String printed(Object value) {
        return value instanceof byte[] bytes
                ? "'" + new String(bytes, StandardCharsets.ISO_8859_1) + "'"
                : value + (value == null ? "" : ":" + value.getClass().getSimpleName());
    }

    private List<Row> read(TableId table) {
        List<Row> rows = new ArrayList<>();
        stream.reader().read(schemas.get(table), TableReader.KeyRange.ALL, null, rows::add);
        return rows;
    }

    private void refetch(Change.RequestRefetch keys) {
        TableSchema schema = schemas.get(keys.table());
        int[] key = schema.indexes(schema.key());
        tables.get(keys.table()).removeIf(row -> keys.keys().contains(row.project(key)));
        stream.reader().read(schema, schema.key(), keys.keys(), tables.get(keys.table())::add);
    }

    private void apply(Change change) {
        changes.add(change);
        if (change instanceof Change.TableList tableList) {
            Map<TableId, TableSchema> known = Map.copyOf(schemas);
            schemas.clear();
            for (TableSchema schema : tableList.tables()) {
                schemas.put(schema.id(), schema);
                if (tableList.gap() != null || !schema.equals(known.get(schema.id()))) {
                    alter(new SchemaChange.Create(schema, false));
                }
            }
            tables.keySet().retainAll(schemas.keySet());
            save(tableList.position(), tableList.sourceState());
        } else if (change instanceof Change.Rows rows && !backfills.contains(rows.table())) {
            rows.changes().forEach(row -> write(rows.table(), row));
        } else if (change instanceof Change.RequestRefetch keys) {
            refetches.add(keys);
        } else if (change instanceof Change.RequestBackfill backfill) {
            alter(backfill);
        } else if (change instanceof Change.Commit commit) {
            save(commit.position(), commit.sourceState());
        } else if (change instanceof Change.Barrier barrier) {
            barrier.changes().forEach(this::alter);
            save(barrier.position(), barrier.sourceState());
        }
    }

    private void write(TableId table, RowChange change) {
        if (change instanceof RowChange.Update update) {
            write(table, new RowChange.Delete(update.before()));
            write(table, new RowChange.Insert(update.after()));
        } else if (change instanceof RowChange.Insert insert) {
            tables.get(table).add(insert.after());
        } else {
            TableSchema schema = schemas.get(table);
            int[] key = schema.indexes(schema.keyless() ? schema.names() : schema.key());
            Row before = ((RowChange.Delete) change).before();
            tables.get(table).stream()
                    .filter(row -> row.agrees(before, key))
                    .findFirst()
                    .ifPresent(tables.get(table)::remove);
        }
    }

    private void alter(SchemaChange change) {
        if (change instanceof SchemaChange.Create create) {
            schemas.put(create.schema().id(), create.schema());
            tables.put(create.schema().id(), new ArrayList<>());
            if (!create.empty()) {
                backfills.add(create.schema().id());
            }
        } else if (change instanceof SchemaChange.Drop drop) {
            assertThat(schemas.remove(drop.table())).isNotNull();
            tables.remove(drop.table());
            backfills.remove(drop.table());
        } else if (change instanceof SchemaChange.Rename rename) {
            assertThat(schemas.put(rename.to(), schemas.remove(rename.from()).renamed(rename.to())))
                    .isNull();
            tables.put(rename.to(), tables.remove(rename.from()));
            if (backfills.remove(rename.from())) {
                backfills.add(rename.to());
            }
        } else if (change instanceof SchemaChange.Alter alter) {
            if (!schemas.put(alter.schema().id(), alter.schema())
                    .columns()
                    .equals(alter.schema().columns())) {
                backfills.add(alter.schema().id());
            }
        } else {
            TableId table = ((Change.RequestBackfill) change).table();
            assertThat(schemas).containsKey(table);
            backfills.add(table);
        }
    }

    private void save(Position saved, SourceState edits) {
        position = saved;
        state.putAll(edits.written());
        state.keySet().removeAll(edits.erased());
    }

    @Override
    public void close() {
        if (stream != null) {
            stream.close();
        }
    }
}
