package io.lockstep.connect.sink;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.lockstep.connect.sink.envelope.CapturedName;
import io.lockstep.connect.sink.envelope.RowEvent;
import io.lockstep.connect.sink.envelope.RowShape;
import io.lockstep.connect.sink.state.PartitionState;
import io.lockstep.connect.sink.state.SinkState;
import io.lockstep.connect.sink.table.NotYet;
import io.lockstep.model.Column;
import io.lockstep.model.Problem;
import io.lockstep.model.Row;
import io.lockstep.model.ValueText;
import io.lockstep.writer.insert.TargetTable;
import io.lockstep.writer.rows.ReplicaReader;
import io.lockstep.writer.rows.ReplicaRows;
import io.lockstep.writer.sql.Sql;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/**
 * The changes that need their old row from the replica, with all later changes to their tables. The old rows are looked
 * up in batches, and the changes are then written in their order.
 */
final class HeldRows {
    private static final int MOST_ROWS = 10_000;
    private static final long MOST_BYTES = 16 << 20;

    private final SinkWriter writer;
    private final SinkState state;
    private final Attempts attempts;
    private final Map<CapturedName, List<PendingRow>> byTable = new LinkedHashMap<>();
    private int rows;
    private long bytes;

    /** Runs the work for one record, unless its partition waits, and deals with what that record may throw. */
    interface Attempts {
        void attempt(SinkRecord record, PartitionState before, Runnable work);
    }

    /** The newest version of a key at one place in the table's sorting and partition keys. */
    private record Newest(Row row, long version, boolean deleted) {}

    /**
     * What the delete of a key change leaves for its insert. The names of the components are stored.
     *
     * @param from the old key
     * @param values by the names that the columns had then
     */
    record MovedValues(String id, List<@Nullable String> from, Map<String, @Nullable String> values) {}

    private static final class TooLarge extends RuntimeException {}

    HeldRows(SinkWriter writer, SinkState state, Attempts attempts) {
        this.writer = writer;
        this.state = state;
        this.attempts = attempts;
    }

    /** Writes the change, or holds it. */
    void add(PendingRow change) {
        RowEvent event = change.event();
        TargetTable target = writer.target(change.destination());
        CapturedName table = change.destination().table();
        if (needsOldRow(event, target) || (rows > 0 && byTable.containsKey(table))) {
            byTable.computeIfAbsent(table, any -> new ArrayList<>()).add(change);
            rows++;
            // The record is kept too, and is several times as large.
            bytes += 4 * event.row().weight();
        } else {
            writeWhole(change, target);
        }
    }

    boolean isEmpty() {
        return rows == 0;
    }

    boolean isFull() {
        return rows >= MOST_ROWS || bytes >= MOST_BYTES;
    }

    void release() {
        for (List<PendingRow> changes : byTable.values()) {
            for (int from = 0, to = 1; to <= changes.size(); to++) {
                if (to == changes.size()
                        || !changes.get(to)
                                .destination()
                                .equals(changes.get(from).destination())) {
                    release(changes.subList(from, to));
                    from = to;
                }
            }
        }
        byTable.clear();
        rows = 0;
        bytes = 0;
    }

    private static boolean needsOldRow(RowEvent event, TargetTable target) {
        return event.completion() != null
                || event.keyChange() != null
                || (event.replaces() && event.before() == null && !target.tombstoneNeedsOnlyKey());
    }

    private void writeWhole(PendingRow change, TargetTable target) {
        RowEvent event = change.event();
        if (!event.deleted() && event.before() != null && !target.replaces(event.before(), event.row())) {
            writer.write(change, event.before(), change.version() - 1, true);
        }
        writer.write(change, event.row(), change.version(), event.deleted());
    }

    /** These changes have one destination. */
    private void release(List<PendingRow> changes) {
        Batch batch;
        try {
            batch = new Batch(changes);
        } catch (TooLarge tooLarge) {
            release(changes.subList(0, changes.size() / 2));
            release(changes.subList(changes.size() / 2, changes.size()));
            return;
        }
        changes.forEach(change -> attempts.attempt(change.record(), change.before(), () -> batch.resolve(change)));
        // The tombstone of a key change takes the old row's place, so its values are saved first.
        state.save(SinkState.Kind.MOVED, batch.leaving);
        changes.forEach(change -> attempts.attempt(change.record(), change.before(), () -> batch.write(change)));
    }

    private final class Batch {
        private final TargetTable target;
        private final ReplicaReader reader;
        private final List<String> fields;
        private final Map<Row, List<Newest>> byKey = new HashMap<>();
        private final Map<String, MovedValues> moved = new HashMap<>();
        private final List<SinkState.Item> leaving = new ArrayList<>();
        private final IdentityHashMap<PendingRow, List<Newest>> writes = new IdentityHashMap<>();
        private long room;

        Batch(List<PendingRow> changes) {
            target = writer.target(changes.get(0).destination());
            reader = writer.reader(changes.get(0).destination());
            fields = changes.get(0).destination().shape().fieldNames();
            writer.chunks().drain();
            room = changes.size() == 1 ? Long.MAX_VALUE : 2 * MOST_BYTES;
            ReplicaRows.Filter keys = reader.withKeys(changes.stream()
                    .filter(change -> needsOldRow(change.event(), target))
                    .map(change -> target.keyOf(change.event().row()))
                    .collect(Collectors.toSet()));
            // In this order, a merge between the two reads hides no newest version.
            for (boolean deleted : List.of(false, true)) {
                reader.stored(
                        target.schema().names(),
                        keys.and(new ReplicaRows.Filter(target.isDeleted(deleted))),
                        (row, version) -> {
                            remember(target.keyOf(row), new Newest(row, version, deleted));
                            if (room < 0) {
                                throw new TooLarge();
                            }
                        });
            }
            String ids = changes.stream()
                    .map(PendingRow::event)
                    .flatMap(event -> Stream.ofNullable(event.keyChange()))
                    .map(Sql::literal)
                    .collect(joining(", "));
            if (!ids.isEmpty()) {
                state.load(SinkState.Kind.MOVED, "key IN (" + ids + ")", MovedValues.class)
                        .forEach(values -> moved.put(values.id(), values));
            }
        }

        void resolve(PendingRow change) {
            RowEvent event = change.event();
            long version = change.version();
            Row key = reader.expectedKey(target.keyOf(event.row()));
            List<Newest> known = byKey.getOrDefault(key, List.of());
            Newest newest = known.stream()
                    .max(Comparator.comparingLong(Newest::version))
                    .orElse(null);
            List<Row> older = Stream.concat(
                            known.stream()
                                    .filter(one -> !one.deleted && one.version < version)
                                    .map(Newest::row),
                            Stream.ofNullable(event.before()))
                    .toList();
            List<Newest> out = new ArrayList<>();
            if (event.deleted()) {
                if (event.keyChange() != null && newest != null && !newest.deleted && newest.version < version) {
                    leave(event.keyChange(), newest.row);
                }
                boolean byKeyAlone = target.tombstoneNeedsOnlyKey() || older.isEmpty();
                (byKeyAlone ? List.of(event.row()) : older).forEach(row -> out.add(new Newest(row, version, true)));
            } else {
                Row row = whole(change, newest);
                if (row != null) {
                    older.stream()
                            .filter(old -> !target.replaces(old, row))
                            .forEach(old -> out.add(new Newest(old, version - 1, true)));
                    out.add(new Newest(row, version, false));
                }
            }
            out.forEach(one -> remember(key, one));
            writes.put(change, out);
        }

        void write(PendingRow change) {
            writes.getOrDefault(change, List.of())
                    .forEach(one -> writer.write(change, one.row, one.version, one.deleted));
        }

        /** Null if a later change has replaced this one already. */
        private @Nullable Row whole(PendingRow change, @Nullable Newest newest) {
            RowEvent event = change.event();
            UnaryOperator<Row> completion = event.completion();
            if (completion == null) {
                return event.row();
            } else if (newest != null && newest.version >= change.version()) {
                return newest.version == change.version() && !newest.deleted ? newest.row : null;
            }
            MovedValues values = event.keyChange() == null ? null : moved.get(event.keyChange());
            if (values != null) {
                List<@Nullable String> texts =
                        fields.stream().map(values.values()::get).toList();
                return completion.apply(ValueText.load(target.schema().columns(), texts));
            } else if (event.keyChange() == null && newest != null && !newest.deleted) {
                return completion.apply(newest.row);
            } else if (event.keyChange() == null
                    && newest != null
                    && !change.before().isAllBefore(requireNonNull(change.committedMicros()))) {
                // A repeat, of an update before the delete. Any other waits for an insert in another partition.
                return null;
            }
            throw new NotYet(
                    "It leaves out a value that the update did not change, and ClickHouse's "
                            + target.table().name()
                            + " does not have the old row. Have Debezium snapshot the table, and on PostgreSQL consider REPLICA IDENTITY FULL.");
        }

        /** The first values stay: when Debezium sends the change again, another row may have taken the key. */
        private void leave(String id, Row old) {
            List<Column> columns = target.schema().columns();
            List<@Nullable String> texts = ValueText.save(columns, old);
            List<@Nullable String> key = target.schema().key().stream()
                    .map(name -> texts.get(target.schema().names().indexOf(name)))
                    .toList();
            Map<String, @Nullable String> values = new HashMap<>();
            IntStream.range(0, columns.size())
                    .filter(i -> RowShape.mayBeLeftOut(columns.get(i)))
                    .forEach(i -> values.put(fields.get(i), texts.get(i)));
            MovedValues left = new MovedValues(id, key, values);
            MovedValues first = moved.putIfAbsent(id, left);
            if (first == null) {
                leaving.add(new SinkState.Item(id, 0, 0, left));
            } else if (!first.from().equals(key)) {
                throw new Problem.Halt("Two changes of a key have one position, as in a compressed transaction, so the"
                        + " values that they leave out cannot be told apart. Set binlog_row_image=FULL, move the sink's"
                        + " offsets past the transaction, and have Debezium snapshot the table again.");
            }
        }

        private void remember(Row key, Newest one) {
            List<Newest> places = byKey.computeIfAbsent(key, any -> new ArrayList<>(1));
            Newest rival = places.stream()
                    .filter(other -> target.replaces(other.row, one.row))
                    .findFirst()
                    .orElse(null);
            if (rival == null || rival.version <= one.version) {
                places.remove(rival);
                places.add(one);
                room -= one.row.weight() - (rival == null ? 0 : rival.row.weight());
            }
        }
    }
}
