package io.lockstep.source.mysql;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.config.ConfigLoader;
import io.lockstep.config.Settings;
import io.lockstep.model.Change;
import io.lockstep.model.Notes;
import io.lockstep.model.Position;
import io.lockstep.model.Row;
import io.lockstep.model.RowChange;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.TableId;
import io.lockstep.model.TableShape;
import io.lockstep.model.source.Feed;
import io.lockstep.model.source.Source;
import io.lockstep.model.source.Start;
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

/** Consumes feeds as the engine would, into tables in memory. It reads the source only for what is owed. */
final class Mirror implements AutoCloseable {
    final List<Change> changes = new ArrayList<>();
    final Map<String, String> notes = new HashMap<>();
    final Map<TableId, TableShape> shapes = new HashMap<>();
    /** Each table that has been read whole, as often as it was. */
    final List<String> copied = new ArrayList<>();

    Position position;

    private final Map<TableId, List<Row>> tables = new HashMap<>();
    private final Set<TableId> owed = new LinkedHashSet<>();
    private final List<Change.OweKeys> owedKeys = new ArrayList<>();
    private Feed feed;
    private long token;

    static MySqlSource source(MySqlServer server, Object... keysAndValues) {
        return new MySqlSource(settings(server, keysAndValues));
    }

    static Settings settings(MySqlServer server, Object... keysAndValues) {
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

    static TableId table(String name) {
        return new TableId("app", name);
    }

    Mirror open(Source source, Start start) {
        close();
        feed = source.open(start);
        return this;
    }

    /** Begins at the end of the log, and forgets that it has copied. */
    Mirror start(Source source) {
        open(source, new Start.Fresh()).sync();
        copied.clear();
        changes.clear();
        return this;
    }

    Mirror resume(Source source) {
        return open(source, new Start.Resume(position, Map.copyOf(notes), false));
    }

    Feed feed() {
        return feed;
    }

    /** Applies all that has happened so far, and then pays what is owed. The source must be quiet. */
    Mirror sync() {
        Change.Mark mark = new Change.Mark(++token);
        feed.mark(token);
        long deadline = System.nanoTime() + Await.PATIENCE.toNanos();
        while (!changes.contains(mark)) {
            assertThat(System.nanoTime()).as("the mark's arrival").isLessThan(deadline);
            feed.poll(Duration.ofMillis(100)).forEach(this::apply);
        }
        owedKeys.stream().filter(keys -> shapes.containsKey(keys.table())).forEach(this::reread);
        owedKeys.clear();
        for (TableId table : owed) {
            tables.put(table, read(table));
            copied.add(table.name());
        }
        owed.clear();
        return this;
    }

    /** Requires that the stream has given the very values that a read gives. */
    void assertEqualsSource() {
        sync();
        tables.forEach(
                (table, rows) -> assertThat(printed(rows)).as("%s", table).isEqualTo(printed(read(table))));
    }

    <T extends Change> List<T> delivered(Class<T> type) {
        return changes.stream().filter(type::isInstance).map(type::cast).toList();
    }

    List<Row> rows(String table) {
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
        feed.reader().read(shapes.get(table), TableReader.KeyRange.ALL, null, rows::add);
        return rows;
    }

    private void reread(Change.OweKeys keys) {
        TableShape shape = shapes.get(keys.table());
        int[] key = shape.indexes(shape.key());
        tables.get(keys.table()).removeIf(row -> keys.keys().contains(row.project(key)));
        feed.reader().read(shape, shape.key(), keys.keys(), tables.get(keys.table())::add);
    }

    private void apply(Change change) {
        changes.add(change);
        if (change instanceof Change.Inventory inventory) {
            Map<TableId, TableShape> known = Map.copyOf(shapes);
            shapes.clear();
            for (TableShape shape : inventory.tables()) {
                shapes.put(shape.id(), shape);
                if (inventory.gap() != null || !shape.equals(known.get(shape.id()))) {
                    alter(new SchemaChange.Create(shape, false));
                }
            }
            tables.keySet().retainAll(shapes.keySet());
            save(inventory.position(), inventory.notes());
        } else if (change instanceof Change.Rows rows && !owed.contains(rows.table())) {
            rows.changes().forEach(row -> write(rows.table(), row));
        } else if (change instanceof Change.OweKeys keys) {
            owedKeys.add(keys);
        } else if (change instanceof Change.Owe owe) {
            alter(owe);
        } else if (change instanceof Change.Commit commit) {
            save(commit.position(), commit.notes());
        } else if (change instanceof Change.Barrier barrier) {
            barrier.changes().forEach(this::alter);
            save(barrier.position(), barrier.notes());
        }
    }

    private void write(TableId table, RowChange change) {
        if (change instanceof RowChange.Update update) {
            write(table, new RowChange.Delete(update.before()));
            write(table, new RowChange.Insert(update.after()));
        } else if (change instanceof RowChange.Insert insert) {
            tables.get(table).add(insert.after());
        } else {
            TableShape shape = shapes.get(table);
            int[] key = shape.indexes(shape.keyless() ? shape.names() : shape.key());
            Row before = ((RowChange.Delete) change).before();
            tables.get(table).stream()
                    .filter(row -> row.agrees(before, key))
                    .findFirst()
                    .ifPresent(tables.get(table)::remove);
        }
    }

    private void alter(SchemaChange change) {
        if (change instanceof SchemaChange.Create create) {
            shapes.put(create.shape().id(), create.shape());
            tables.put(create.shape().id(), new ArrayList<>());
            if (!create.empty()) {
                owed.add(create.shape().id());
            }
        } else if (change instanceof SchemaChange.Drop drop) {
            assertThat(shapes.remove(drop.table())).isNotNull();
            tables.remove(drop.table());
            owed.remove(drop.table());
        } else if (change instanceof SchemaChange.Rename rename) {
            assertThat(shapes.put(rename.to(), shapes.remove(rename.from()).renamed(rename.to())))
                    .isNull();
            tables.put(rename.to(), tables.remove(rename.from()));
            if (owed.remove(rename.from())) {
                owed.add(rename.to());
            }
        } else if (change instanceof SchemaChange.Alter alter) {
            if (!shapes.put(alter.shape().id(), alter.shape())
                    .columns()
                    .equals(alter.shape().columns())) {
                owed.add(alter.shape().id());
            }
        } else {
            TableId table = ((Change.Owe) change).table();
            assertThat(shapes).containsKey(table);
            owed.add(table);
        }
    }

    private void save(Position saved, Notes edits) {
        position = saved;
        notes.putAll(edits.written());
        notes.keySet().removeAll(edits.erased());
    }

    @Override
    public void close() {
        if (feed != null) {
            feed.close();
        }
    }
}
