package io.lockstep.writer.insert;

import static io.lockstep.writer.sql.Sql.quote;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import io.lockstep.model.Row;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.client.Step;
import io.lockstep.writer.rows.ReplicaRows;
import io.lockstep.writer.table.Bookkeeping;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.table.RowMetadata;
import io.lockstep.writer.table.ValidityColumns;
import io.lockstep.writer.type.ClickHouseCapabilities;
import io.lockstep.writer.type.ReplicaColumn;
import io.lockstep.writer.type.RowBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Writes to a table that keeps every version of its rows. Its current versions are an ordinary replica, in a partition
 * of their own; before one is replaced, it is written again with the second at which it ended.
 *
 * <p>Each write reads what it replaces, so writes take turns, and the stream's must come in order.
 */
public final class HistoryWriter {
    /** Of the changes that are looked up and written together. */
    private static final int MOST_BYTES = 4 << 20;

    private final TargetTable target;
    private final ReplicaTable table;
    private final Bookkeeping books;
    private final ValidityColumns validity;
    private final long end;
    private final int[] identity;
    private final List<String> values;
    private final List<String> key = new ArrayList<>();

    /** {@code identity} has the source columns that say which rows replace each other. */
    HistoryWriter(TargetTable target, int[] identity, ClickHouseCapabilities server) {
        this.target = target;
        this.table = target.table();
        this.books = target.books();
        this.validity = requireNonNull(books.validity());
        this.end = validity.end(server);
        this.identity = identity;
        this.values = names().subList(0, names().indexOf(validity.from()));
        IntStream.of(identity).mapToObj(values::get).forEach(key::add);
        if (target.schema().keyless()) {
            key.add(books.rowId());
        }
    }

    /** A change to one row. Its key is in RowBinary, one character for each byte. */
    record Revision(String key, Timeline.Version version) {
        int bytes() {
            return 128 + key.length() + version.values().length;
        }
    }

    /** Throws {@code UnfitValue} as an ordinary table does. */
    Revision revision(Row row, RowMetadata stamp, long second, String insertion) {
        RowBuffer encoded = new RowBuffer();
        target.encodeValues(row, stamp, encoded);
        Timeline.Version version = new Timeline.Version(
                encoded.toArray(), second, stamp.deleted() ? "D" : insertion, stamp.version(), stamp.deleted());
        encoded.truncate(0);
        target.encode(identity, row.project(identity), encoded);
        if (target.schema().keyless()) {
            stamp.row().writeTo(encoded);
        }
        return new Revision(new String(encoded.toArray(), StandardCharsets.ISO_8859_1), version);
    }

    /** Writes the rows that a copy reads, as of now. */
    public void load(ClickHouse clickHouse, Consumer<BiConsumer<Row, RowMetadata>> read) {
        long second = Instant.now().getEpochSecond();
        List<Revision> revisions = new ArrayList<>();
        AtomicLong bytes = new AtomicLong();
        read.accept((row, stamp) -> {
            Revision revision = revision(row, stamp, second, "r");
            revisions.add(revision);
            if (bytes.addAndGet(revision.bytes()) >= MOST_BYTES) {
                write(clickHouse, revisions);
                revisions.clear();
                bytes.set(0);
            }
        });
        write(clickHouse, revisions);
    }

    /** The condition that current versions meet. */
    public String current() {
        return quote(validity.to()) + " = " + end;
    }

    /** Doing it again does no harm, however far the first try came. */
    synchronized void write(ClickHouse clickHouse, List<Revision> revisions) {
        int start = 0;
        long bytes = 0;
        for (int next = 1; next <= revisions.size(); next++) {
            bytes += revisions.get(next - 1).bytes();
            if (next == revisions.size() || bytes >= MOST_BYTES) {
                apply(clickHouse, revisions.subList(start, next));
                start = next;
                bytes = 0;
            }
        }
    }

    /** Runs the steps of {@link #close} in its turn. */
    public synchronized void run(ClickHouse clickHouse, List<Step> steps) {
        steps.forEach(step -> step.run(clickHouse));
    }

    /** Ends the current versions that a query reads {@code from}. Each step may be repeated, also at a later second. */
    public List<Step> close(String from, long version, long second) {
        String begin = quote(validity.from());
        String insert =
                "INSERT INTO " + quote(table.name()) + " (" + quote(names()) + ") SELECT " + quote(values) + ", ";
        String rows = " FROM (SELECT " + quote(names()) + from + ")";
        String versionKey = quote(key) + ", " + begin;
        return List.of(
                new Step(insert + begin + ", " + second + ", " + quote(validity.operation()) + ", " + version + ", "
                        + books.flag(false) + rows + " WHERE " + begin + " < " + second + " AND (" + versionKey
                        + ") NOT IN (SELECT " + versionKey + " FROM " + quote(table.name()) + " WHERE NOT " + current()
                        + ")"),
                new Step(insert + "greatest(toUInt32(" + begin + "), " + second + "), " + end + ", 'D', " + version
                        + ", " + books.flag(true) + rows));
    }

    private void apply(ClickHouse clickHouse, List<Revision> revisions) {
        Map<String, Timeline> timelines =
                read(clickHouse, revisions.stream().map(Revision::key).collect(toSet()));
        for (Revision revision : revisions) {
            timelines
                    .computeIfAbsent(revision.key(), none -> new Timeline(null, 0))
                    .apply(revision.version());
        }
        RowBuffer closed = new RowBuffer();
        RowBuffer current = new RowBuffer();
        for (Timeline timeline : timelines.values()) {
            timeline.closed().forEach(past -> encode(past.version(), past.to(), past.number(), closed));
            timeline.current().ifPresent(now -> encode(now, end, now.number(), current));
        }
        // An insert is atomic within one partition only.
        for (RowBuffer rows : List.of(closed, current)) {
            if (rows.size() > 0) {
                clickHouse.insert(
                        table.name(), target.columns(), UUID.randomUUID().toString(), rows::writeTo);
            }
        }
    }

    private Map<String, Timeline> read(ClickHouse clickHouse, Set<String> keys) {
        Map<String, Timeline.Version> current = new HashMap<>();
        // Without FINAL, which hides deleted rows: those tell a replay how far time had come.
        clickHouse.scan(
                "SELECT " + bytesOf(key) + " AS _lockstep_key, " + bytesOf(values) + ", toUInt32("
                        + quote(validity.from()) + "), "
                        + quote(List.of(validity.operation(), books.version(), books.deleted())) + holding(keys)
                        + " AND " + current() + " ORDER BY " + quote(books.version()) + " DESC, "
                        + quote(validity.from()) + " DESC LIMIT 1 BY _lockstep_key",
                cells -> current.put(
                        text(cells, 0),
                        new Timeline.Version(
                                requireNonNull(cells.get(1)),
                                Long.parseLong(text(cells, 2)),
                                text(cells, 3),
                                Long.parseUnsignedLong(text(cells, 4)),
                                Integer.parseInt(text(cells, 5)) == books.flag(true))));
        Map<String, Long> closedUntil = new HashMap<>();
        if (!current.isEmpty()) {
            long earliest = current.values().stream()
                    .mapToLong(Timeline.Version::from)
                    .min()
                    .orElseThrow();
            String to = quote(validity.to());
            clickHouse.scan(
                    "SELECT " + bytesOf(key) + ", toUInt32(max(" + to + "))" + holding(current.keySet()) + " AND " + to
                            + " > " + earliest + " AND " + to + " < " + end + " GROUP BY " + quote(key),
                    cells -> closedUntil.put(text(cells, 0), Long.valueOf(text(cells, 1))));
        }
        Map<String, Timeline> timelines = new HashMap<>();
        current.forEach((row, version) -> timelines.put(row, new Timeline(version, closedUntil.getOrDefault(row, 0L))));
        return timelines;
    }

    private String holding(Set<String> keys) {
        RowBuffer encoded = new RowBuffer();
        keys.forEach(row -> encoded.raw(row.getBytes(StandardCharsets.ISO_8859_1)));
        List<String> types = key.stream()
                .map(name -> table.column(name).orElseThrow().type())
                .toList();
        return " FROM " + quote(table.name()) + " WHERE " + ReplicaRows.in("(" + quote(key) + ")", types, encoded);
    }

    private void encode(Timeline.Version version, long to, long number, RowBuffer out) {
        out.raw(version.values());
        out.number(version.from(), 4);
        out.number(to, 4);
        out.string(version.operation());
        out.number(number, 8);
        out.number(books.flag(version.deleted()), 1);
    }

    private List<String> names() {
        return target.columns().stream().map(ReplicaColumn::name).toList();
    }

    private static String bytesOf(List<String> names) {
        return "formatRow('RowBinary', " + quote(names) + ")";
    }

    private static String text(List<byte @Nullable []> cells, int index) {
        return new String(requireNonNull(cells.get(index)), StandardCharsets.ISO_8859_1);
    }
}
