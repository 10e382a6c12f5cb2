package io.lockstep.writer.insert;

import static io.lockstep.writer.sql.Sql.quote;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;
import static java.util.function.Predicate.not;
import static java.util.stream.Collectors.toSet;

import io.lockstep.model.Row;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.client.Step;
import io.lockstep.writer.table.Bookkeeping;
import io.lockstep.writer.table.RowMetadata;
import io.lockstep.writer.table.ValidityColumns;
import io.lockstep.writer.type.ClickHouseDialect;
import io.lockstep.writer.type.RowBuffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Writes to a table that keeps every version of its rows. Its current versions are an ordinary replica, in a partition
 * of their own; before one is replaced, it is written again with the second at which it ended.
 *
 * <p>Each write reads what it replaces, so only one runs at a time, and the stream's must come in order.
 */
final class HistoryWriter implements WriteStrategy {
    /** The most bytes of changes that are looked up and written together. */
    private static final int MAX_BYTES = 4 << 20;

    private final TargetTable target;
    private final Bookkeeping bookkeeping;
    private final ValidityColumns validity;
    private final long end;
    private final int[] identity;
    private final List<String> values;
    private final List<String> key = new ArrayList<>();

    /** {@code identity} has the source columns that say which rows replace each other. */
    HistoryWriter(TargetTable target, int[] identity, ValidityColumns validity, ClickHouseDialect dialect) {
        this.target = target;
        this.bookkeeping = target.bookkeeping();
        this.validity = validity;
        this.end = validity.end(dialect);
        this.identity = identity;
        this.values = target.columnNames().subList(0, target.columnNames().indexOf(validity.from()));
        IntStream.of(identity).mapToObj(values::get).forEach(key::add);
        List<String> sourceColumns = target.schema().names();
        bookkeeping.identity().key().stream()
                .filter(not(sourceColumns::contains))
                .forEach(key::add);
    }

    /** A change to one row. Its key is in RowBinary, one character for each byte. */
    private record Revision(String key, Timeline.RowVersion version) {
        int bytes() {
            return 128 + key.length() + version.values().length;
        }
    }

    @Override
    public EncodedRows newChunk(PagePool pool) {
        List<Revision> revisions = new ArrayList<>();
        return new EncodedRows() {
            @Override
            public int add(Row row, RowMetadata metadata, long second, EncodedValues ahead) {
                Revision revision = revision(row, metadata, second, "C", ahead);
                revisions.add(revision);
                return revision.bytes();
            }

            @Override
            public void send(ClickHouse clickHouse) {
                synchronized (HistoryWriter.this) {
                    write(clickHouse, revisions::forEach);
                }
            }
        };
    }

    @Override
    public boolean ordered() {
        return true;
    }

    @Override
    public void stage(Row row, RowMetadata metadata, RowBuffer out) {
        Revision revision = revision(row, metadata, 0, "r", EncodedValues.NONE);
        for (byte[] part :
                List.of(revision.key().getBytes(ISO_8859_1), revision.version().values())) {
            out.number(part.length, Integer.BYTES);
            out.raw(part);
        }
        out.number(metadata.version(), Long.BYTES);
        out.number(metadata.deleted() ? 1 : 0, 1);
    }

    /** The rows of a copy are valid from the second in which it is read. A timeline ignores replaced ones by itself. */
    @Override
    public void load(ClickHouse clickHouse, Iterable<ByteBuffer> pages, long second, @Nullable String condition) {
        write(
                clickHouse,
                sink -> pages.forEach(page -> {
                    while (page.order(ByteOrder.LITTLE_ENDIAN).hasRemaining()) {
                        String rowKey = new String(stagedPart(page), ISO_8859_1);
                        byte[] row = stagedPart(page);
                        long number = page.getLong();
                        boolean deleted = page.get() == 1;
                        sink.accept(new Revision(
                                rowKey, new Timeline.RowVersion(row, second, deleted ? "D" : "r", number, deleted)));
                    }
                }));
    }

    @Override
    public String current() {
        return quote(validity.to()) + " = " + end;
    }

    @Override
    public synchronized void run(ClickHouse clickHouse, List<Step> steps) {
        WriteStrategy.super.run(clickHouse, steps);
    }

    /** First writes each current version as ended, and then its tombstone. */
    @Override
    public List<Step> delete(String from, long version, long second) {
        String begin = quote(validity.from());
        String rows = " FROM (SELECT " + quote(target.columnNames()) + from + ")";
        String versionKey = quote(key) + ", " + begin;
        String ended = begin + ", " + second + ", " + quote(validity.operation()) + ", " + version + ", "
                + bookkeeping.flag(false) + rows + " WHERE " + begin + " < " + second + " AND (" + versionKey
                + ") NOT IN (SELECT " + versionKey + " FROM " + target.quotedName() + " WHERE NOT " + current() + ")";
        String tombstones = "greatest(toUInt32(" + begin + "), " + second + "), " + end + ", 'D', " + version + ", "
                + bookkeeping.flag(true) + rows;
        String copied = quote(values) + ", ";
        return List.of(target.insertSelect(copied + ended), target.insertSelect(copied + tombstones));
    }

    private Revision revision(Row row, RowMetadata metadata, long second, String operation, EncodedValues ahead) {
        RowBuffer encoded = new RowBuffer();
        target.encodeValues(row, metadata, ahead, encoded);
        Timeline.RowVersion version = new Timeline.RowVersion(
                encoded.toArray(),
                second,
                metadata.deleted() ? "D" : operation,
                metadata.version(),
                metadata.deleted());
        encoded.truncate(0);
        target.encode(identity, row.project(identity), encoded);
        bookkeeping.identity().write(metadata, true, encoded);
        return new Revision(new String(encoded.toArray(), ISO_8859_1), version);
    }

    /** Repeating it does no harm, however far the first try came. */
    private void write(ClickHouse clickHouse, Consumer<Consumer<Revision>> revisions) {
        List<Revision> group = new ArrayList<>();
        long[] bytes = {0};
        revisions.accept(revision -> {
            group.add(revision);
            bytes[0] += revision.bytes();
            if (bytes[0] >= MAX_BYTES) {
                apply(clickHouse, group);
                group.clear();
                bytes[0] = 0;
            }
        });
        if (!group.isEmpty()) {
            apply(clickHouse, group);
        }
    }

    private synchronized void apply(ClickHouse clickHouse, List<Revision> revisions) {
        Map<String, Timeline> timelines =
                read(clickHouse, revisions.stream().map(Revision::key).collect(toSet()));
        for (Revision revision : revisions) {
            Timeline timeline = timelines.computeIfAbsent(revision.key(), none -> new Timeline(null, 0));
            timeline.apply(revision.version());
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
                target.insert(clickHouse, rows::writeTo);
            }
        }
    }

    private Map<String, Timeline> read(ClickHouse clickHouse, Set<String> keys) {
        Map<String, Timeline.RowVersion> current = new HashMap<>();
        String from = quote(validity.from());
        String to = quote(validity.to());
        // Without FINAL, which hides deleted rows: those tell a replay how far time had come.
        String newest = "SELECT " + bytesOf(key) + " AS _lockstep_key, " + bytesOf(values) + ", toUInt32(" + from
                + "), "
                + quote(List.of(validity.operation(), bookkeeping.version(), bookkeeping.deleted())) + fromKeys(keys)
                + " AND " + current() + " ORDER BY " + target.quotedVersion() + " DESC, " + from
                + " DESC LIMIT 1 BY _lockstep_key";
        clickHouse.scan(newest, cells -> {
            long second = Long.parseLong(text(cells, 2));
            long number = Long.parseUnsignedLong(text(cells, 4));
            boolean deleted = Integer.parseInt(text(cells, 5)) == bookkeeping.flag(true);
            byte[] row = requireNonNull(cells.get(1));
            current.put(text(cells, 0), new Timeline.RowVersion(row, second, text(cells, 3), number, deleted));
        });
        Map<String, Long> closedUntil = new HashMap<>();
        current.values().stream().mapToLong(Timeline.RowVersion::from).min().ifPresent(earliest -> {
            String closed = "SELECT " + bytesOf(key) + ", toUInt32(max(" + to + "))" + fromKeys(current.keySet())
                    + " AND " + to + " > " + earliest + " AND " + to + " < " + end + " GROUP BY " + quote(key);
            clickHouse.scan(closed, cells -> closedUntil.put(text(cells, 0), Long.valueOf(text(cells, 1))));
        });
        Map<String, Timeline> timelines = new HashMap<>();
        current.forEach((row, version) -> timelines.put(row, new Timeline(version, closedUntil.getOrDefault(row, 0L))));
        return timelines;
    }

    private String fromKeys(Set<String> keys) {
        RowBuffer encoded = new RowBuffer();
        keys.forEach(row -> encoded.raw(row.getBytes(ISO_8859_1)));
        return " FROM " + target.quotedName() + " WHERE " + target.isOneOf(key, encoded);
    }

    private void encode(Timeline.RowVersion version, long to, long number, RowBuffer out) {
        out.raw(version.values());
        out.number(version.from(), 4);
        out.number(to, 4);
        out.string(version.operation());
        out.number(number, 8);
        out.number(bookkeeping.flag(version.deleted()), 1);
    }

    private static byte[] stagedPart(ByteBuffer page) {
        byte[] part = new byte[page.getInt()];
        page.get(part);
        return part;
    }

    private static String bytesOf(List<String> names) {
        return "formatRow('RowBinary', " + quote(names) + ")";
    }

    private static String text(List<byte @Nullable []> cells, int index) {
        return new String(requireNonNull(cells.get(index)), ISO_8859_1);
    }
}
