package io.lockstep.connect.sink;

import static java.util.Objects.requireNonNull;

import io.lockstep.config.Policies;
import io.lockstep.connect.sink.envelope.BadRecord;
import io.lockstep.connect.sink.envelope.CapturedName;
import io.lockstep.connect.sink.envelope.DebeziumConnector;
import io.lockstep.connect.sink.envelope.Envelope;
import io.lockstep.connect.sink.envelope.LogPlace;
import io.lockstep.connect.sink.envelope.RowEvent;
import io.lockstep.connect.sink.envelope.RowShape;
import io.lockstep.connect.sink.envelope.RowShapes;
import io.lockstep.connect.sink.envelope.SchemaRecords;
import io.lockstep.connect.sink.envelope.TableAction;
import io.lockstep.connect.sink.state.PartitionState;
import io.lockstep.connect.sink.state.Route;
import io.lockstep.connect.sink.state.SinkState;
import io.lockstep.connect.sink.state.TableEvent;
import io.lockstep.connect.sink.state.TableEvents;
import io.lockstep.connect.sink.table.Destination;
import io.lockstep.connect.sink.table.NotYet;
import io.lockstep.connect.sink.table.SinkSettings;
import io.lockstep.model.Problem;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.sink.ErrantRecordReporter;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/**
 * A task's work from its acknowledged offsets until something fails. Any failure throws the run away, and the next one
 * reads the same records again and gives them the same versions.
 */
final class SinkRun implements AutoCloseable {
    private static final Duration CHUNK_GAP = Duration.ofMillis(500);
    private static final Duration MARK_GAP = Duration.ofMillis(200);

    private final SinkSettings settings;
    private final Policies policies;
    private final SinkState state;
    private final Partitions partitions;
    private final RejectionSearch search;
    private final @Nullable ErrantRecordReporter deadLetters;
    private final TableEvents events;
    private final SinkWriter writer;
    private final HeldRows held;
    private final RowShapes shapes = new RowShapes();
    private final Deque<Mark> marks = new ArrayDeque<>();
    private final Map<CapturedName, Long> announcedRepeats = new HashMap<>();
    private long markedAt = System.nanoTime();
    private boolean unmarked;

    private record Mark(long ticket, Runnable acknowledge) {}

    SinkRun(
            SinkSettings settings,
            SinkState state,
            Partitions partitions,
            RejectionSearch search,
            @Nullable ErrantRecordReporter deadLetters) {
        this.settings = settings;
        this.policies = settings.common().policies();
        this.state = state;
        this.partitions = partitions;
        this.search = search;
        this.deadLetters = deadLetters;
        this.events = new TableEvents(state);
        this.writer = new SinkWriter(settings, state, events);
        this.held = new HeldRows(writer, state, this::attempt);
    }

    static String describe(SinkRecord record) {
        return "topic " + record.originalTopic() + ", partition " + record.originalKafkaPartition() + ", offset "
                + record.originalKafkaOffset();
    }

    void put(Collection<SinkRecord> records) {
        for (SinkRecord record : records) {
            Partitions.Progress progress = partitions.progress(record);
            if (!progress.ignores(record)) {
                PartitionState before = partitions.before(record, progress, state);
                unmarked = true;
                // A bad record is passed too.
                progress.advance(before.after(record.originalKafkaOffset(), before.version(), false));
                guarded(record, before, () -> take(record, before, progress));
                if (search.isDue()) {
                    settle();
                } else if (held.isFull()) {
                    held.release();
                }
            }
        }
        if (unmarked && System.nanoTime() - markedAt > MARK_GAP.toNanos()) {
            mark();
        }
        writer.chunks().sendDue(CHUNK_GAP);
        acknowledge();
    }

    /** Returns once ClickHouse has acknowledged all that was read. */
    void settle() {
        mark();
        writer.chunks().drain();
        acknowledge();
        events.refresh();
    }

    boolean isSettled() {
        return !unmarked && marks.isEmpty();
    }

    private void mark() {
        held.release();
        marks.add(new Mark(writer.chunks().written(), partitions.mark()));
        markedAt = System.nanoTime();
        unmarked = false;
    }

    private void acknowledge() {
        while (!marks.isEmpty() && writer.chunks().acknowledged(marks.element().ticket)) {
            marks.remove().acknowledge.run();
        }
        if (isSettled()) {
            search.settled();
        }
    }

    private void attempt(SinkRecord record, PartitionState before, Runnable work) {
        if (!partitions.progress(record).ignores(record)) {
            guarded(record, before, work);
        }
    }

    private void guarded(SinkRecord record, PartitionState before, Runnable work) {
        try {
            work.run();
        } catch (NotYet missing) {
            if (!partitions.await(record, before)) {
                reject(record, missing);
            }
        } catch (BadRecord bad) {
            reject(record, bad);
        } catch (Problem.Halt | Problem.Refusal stop) {
            throw new ConnectException("The sink stopped at " + describe(record) + ". " + stop.getMessage(), stop);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Connect waits for it before it commits the offset.
    private void reject(SinkRecord record, RuntimeException cause) {
        DataException failure = new DataException(
                "The record at " + describe(record) + " cannot be written. " + cause.getMessage(), cause);
        if (deadLetters == null) {
            throw failure;
        }
        deadLetters.report(record, failure);
    }

    private void take(SinkRecord record, PartitionState before, Partitions.Progress progress) {
        search.take(record);
        long offset = record.originalKafkaOffset();
        if (record.value() == null) {
            takeTombstone(record, before, progress);
            return;
        }
        Envelope envelope =
                decoded(() -> Envelope.of(record.value())).map(before::placed).orElse(null);
        if (envelope == null) {
            return;
        }
        long version = before.versionOf(envelope);
        boolean delete = envelope.operation() == Envelope.Operation.DELETE;
        if (envelope.operation() == Envelope.Operation.DDL || envelope.operation() == Envelope.Operation.TRUNCATE) {
            long last = follow(envelope, version, record, progress);
            if (!progress.ignores(record)) {
                progress.advance(before.after(offset, last, false));
            }
        } else if (before.hasSeen(envelope) && keepsItsVersion(before, envelope.table())) {
            progress.advance(before.after(offset, before.version(), delete));
        } else {
            boolean repeat = before.mayHaveSeen(envelope) && keepsItsVersion(before, envelope.table());
            version = repeat ? before.versionOfRepeat() : version;
            Route route = events.route(envelope.table(), envelope.place(), version);
            version = Math.max(version, route.lowest());
            Destination destination = destination(record, envelope.connector(), envelope.table(), route);
            if (destination != null && !(delete && policies.ignoreDeletes() && !RowShape.changesKey(record))) {
                RowEvent event = decoded(() -> destination.shape().event(record, envelope, settings.placeholder()));
                held.add(new PendingRow(
                        record,
                        before,
                        destination,
                        event,
                        Math.min(version, route.highest()),
                        envelope.committedMicros()));
            }
            progress.advance(
                    repeat ? before.afterRepeat(offset, version, delete) : before.after(offset, envelope, version));
        }
    }

    /** Compaction may have removed the delete before a tombstone. The table is then that of the partition's last change. */
    private void takeTombstone(SinkRecord record, PartitionState before, Partitions.Progress progress) {
        PartitionState.LastChange last = before.last();
        boolean followsItsDelete = before.deleted() && before.next() == record.originalKafkaOffset();
        if (last == null || followsItsDelete || policies.ignoreDeletes() || record.key() == null) {
            return;
        }
        long version = before.version() + PartitionState.STEP;
        Route route = events.route(last.table(), LogPlace.NONE, version);
        Destination destination = destination(record, last.connector(), last.table(), route);
        if (destination != null) {
            held.add(new PendingRow(
                    record,
                    before,
                    destination,
                    decoded(() -> destination.shape().deletion(record)),
                    version,
                    null));
        }
        progress.advance(before.after(record.originalKafkaOffset(), version, false));
    }

    /** Gives the last version that it used. */
    private long follow(Envelope envelope, long first, SinkRecord record, Partitions.Progress progress) {
        List<TableAction> actions = envelope.operation() == Envelope.Operation.DDL
                ? SchemaRecords.actions(envelope, policies.ignoredDdl())
                : List.of(new TableAction(TableAction.Kind.TRUNCATE, envelope.table()));
        long version = first;
        for (TableAction action : actions) {
            boolean removes = action.kind() == TableAction.Kind.TRUNCATE || action.kind() == TableAction.Kind.DROP;
            if (!(removes && policies.ignoreDropAndTruncate())) {
                // Held rows have been routed without this event.
                held.release();
                if (progress.ignores(record)) {
                    break;
                }
                writer.keeper().apply(envelope, record.topic(), action, version);
            }
            version += PartitionState.STEP;
        }
        return version;
    }

    /**
     * A repeat goes by the version of its first record, unless that overtook an event and so has too low a one. This is
     * saved before the events are read, so a task that brings such an event later learns of it.
     */
    private boolean keepsItsVersion(PartitionState before, CapturedName table) {
        Long first = requireNonNull(before.last()).handledNanos();
        if (!first.equals(announcedRepeats.put(table, first))) {
            state.save(
                    SinkState.Kind.REPEAT,
                    List.of(new SinkState.Item(SinkState.json(table), before.version(), 0, before)));
            events.of(table);
            events.refresh();
        }
        return events.of(table).stream().noneMatch(event -> event.overtakenBy(before));
    }

    private @Nullable Destination destination(
            SinkRecord record, DebeziumConnector connector, CapturedName named, Route route) {
        CapturedName table = route.table();
        if (table == null) {
            return null;
        }
        RowShape shape = decoded(() -> shapes.of(connector, record));
        for (TableEvent event : route.columnChanges()) {
            shape = shape.after(event.number(), event.action());
        }
        return new Destination(connector, table, table.equals(named) ? record.topic() : table.usualTopic(), shape);
    }

    /** What is thrown may quote a value, so it is only the cause. */
    private static <T> T decoded(Supplier<T> decoding) {
        try {
            return decoding.get();
        } catch (BadRecord bad) {
            throw bad;
        } catch (RuntimeException malformed) {
            throw new BadRecord(
                    "A field is not as Debezium writes it. Remove the transformation or converter that changes it.",
                    malformed);
        }
    }

    @Override
    public void close() {
        writer.close();
    }
}
