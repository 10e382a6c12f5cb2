package io.lockstep.writer.insert;

import static java.util.Objects.requireNonNull;

import io.lockstep.config.Tuning;
import io.lockstep.model.Problem;
import io.lockstep.model.Row;
import io.lockstep.model.concurrent.Backoff;
import io.lockstep.model.concurrent.Threads;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.table.ReplicaCatalog;
import io.lockstep.writer.table.RowMetadata;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Gathers the stream's rows into chunks and inserts those in parallel. One thread calls it. An outage is
 * retried forever; any other failure is final, and no chunk from it on counts as acknowledged, unless the table's
 * {@link Refusals} take it.
 */
public final class ChunkWriter implements AutoCloseable {
    /** From this size on, an insert takes noticeably longer than that of one row. */
    private static final int LARGE_BYTES = 1 << 20;

    /** Up to this size, an insert's time is mostly what any insert takes. */
    private static final int SMALL_BYTES = 128 << 10;

    private final ClickHouse clickHouse;
    private final Tuning tuning;
    private final Consumer<Problem.Outage> outages;
    private final ExecutorService senders;
    private final Set<TableBuffer> open = new LinkedHashSet<>();
    private final Deque<InFlight> inFlight = new ArrayDeque<>();
    private final Set<Chunk> retrying = ConcurrentHashMap.newKeySet();
    private final PagePool pages = new PagePool();
    private long lastSequence;
    private long bufferedBytes;
    private long second;
    private EncodedValues ahead = EncodedValues.NONE;
    private volatile long insertNanos;
    private Filter filter = (target, row, metadata) -> false;
    private @Nullable RuntimeException failure;

    /** Lets a table go without the chunks that ClickHouse does not take. */
    public interface Refusals {
        /** Whether to stop retrying a chunk. It is asked on another thread. */
        boolean givesUp(Problem.Outage outage, Duration waited);

        /** The chunk, whose rows have these versions, counts as acknowledged once this returns. What it throws is final. */
        void refused(RuntimeException failure, long lowest, long highest);
    }

    public ChunkWriter(ClickHouse clickHouse, Tuning tuning, Consumer<Problem.Outage> outages) {
        this.clickHouse = clickHouse;
        this.tuning = tuning;
        this.outages = outages;
        this.senders = Executors.newFixedThreadPool(tuning.insertThreads(), Threads.named("insert"));
    }

    /** Opens a table's buffer. {@code acknowledged} is told how many rows ClickHouse has taken, on another thread. */
    public TableBuffer buffer(TargetTable target, LongConsumer acknowledged) {
        return buffer(target, acknowledged, null);
    }

    public TableBuffer buffer(TargetTable target, LongConsumer acknowledged, @Nullable Refusals refusals) {
        return new TableBuffer(target, acknowledged, refusals);
    }

    /** Throws the final failure, if there has been one. */
    public void rethrow() {
        if (failure != null) {
            throw failure;
        }
    }

    public void filterWith(Filter next) {
        filter = next;
    }

    /** The rows that are written from now on were committed in this second. */
    public void setCommitSecond(long epochSecond) {
        second = epochSecond;
    }

    /** Some of the rows that are written from now on may be among these. */
    public void useEncoded(EncodedValues values) {
        ahead = values;
    }

    /**
     * Sends the unfilled chunks of the tables that have sent none for {@code gap}, oldest first, as far as there are
     * senders free. A small one does not overtake a large one, so that a quiet table does not look caught up while a
     * busy one is behind.
     */
    public void sendDue(Duration gap) {
        collectFinished();
        pages.keepAtMost(idle() ? 0 : tuning.bufferBytes() - bufferedBytes);
        long quietSince = System.nanoTime() - gap.toNanos();
        int free = 2 * tuning.insertThreads() - inFlight.size();
        long oldestLarge = Long.MAX_VALUE;
        for (InFlight flight : inFlight) {
            oldestLarge = flight.chunk().large() ? Math.min(oldestLarge, flight.chunk().sequence) : oldestLarge;
        }
        List<TableBuffer> due = new ArrayList<>();
        for (Iterator<TableBuffer> each = open.iterator(); each.hasNext() && due.size() < free; ) {
            TableBuffer buffer = each.next();
            Chunk chunk = buffer.current();
            oldestLarge = chunk.large() ? Math.min(oldestLarge, chunk.sequence) : oldestLarge;
            if (buffer.lastSent - quietSince <= 0 && (chunk.large() || chunk.sequence < oldestLarge)) {
                due.add(buffer);
            }
        }
        due.forEach(TableBuffer::send);
    }

    /** How long one sender would take for the unfilled chunks if they were small: only that time is saved by sending fewer. */
    public Duration sendingTime() {
        return Duration.ofNanos(open.size() * insertNanos);
    }

    /** A ticket for all rows written so far, to pass to {@link #acknowledged}. */
    public long written() {
        return lastSequence;
    }

    /** Whether ClickHouse has acknowledged every row up to this ticket of {@link #written}. */
    public boolean acknowledged(long written) {
        collectFinished();
        return inFlight.stream().noneMatch(flight -> flight.chunk().sequence <= written)
                && (open.isEmpty() || open.iterator().next().current().sequence > written);
    }

    public boolean idle() {
        return open.isEmpty() && inFlight.isEmpty();
    }

    /** Whether an insert is waiting out an outage. Any thread may ask. */
    public boolean retrying() {
        return !retrying.isEmpty();
    }

    /** Returns once ClickHouse has acknowledged every row. */
    public void drain() {
        List.copyOf(open).forEach(TableBuffer::send);
        while (!inFlight.isEmpty()) {
            awaitOldest();
        }
    }

    @Override
    public void close() {
        senders.shutdownNow();
    }

    private void makeRoom() {
        while (bufferedBytes > tuning.bufferBytes()) {
            if (inFlight.isEmpty()) {
                open.stream()
                        .sorted(Comparator.comparingLong(buffer -> -buffer.current().bytes))
                        .limit(Math.max(1, open.size() / 4))
                        .toList()
                        .forEach(TableBuffer::send);
            }
            awaitOldest();
        }
    }

    private void awaitOldest() {
        rethrow();
        settle(inFlight.element());
        release(inFlight.remove());
        collectFinished();
    }

    private void collectFinished() {
        rethrow();
        for (Iterator<InFlight> each = inFlight.iterator(); each.hasNext(); ) {
            InFlight flight = each.next();
            if (flight.sent().isDone()) {
                settle(flight);
                release(flight);
                each.remove();
            }
        }
    }

    /** A wait that was interrupted leaves its sender reading the chunk. */
    private void release(InFlight flight) {
        bufferedBytes -= flight.chunk().bytes;
        if (flight.sent().isDone()) {
            flight.chunk().batch.release();
        }
    }

    private void settle(InFlight flight) {
        try {
            Threads.await(flight.sent());
        } catch (RuntimeException refused) {
            failure = refused;
            TableBuffer buffer = flight.chunk().buffer;
            if (buffer.refusals == null) {
                throw refused;
            }
            buffer.refusals.refused(refused, flight.chunk().lowest, flight.chunk().highest);
            buffer.abandoned = true;
            failure = null;
        }
    }

    /** A table's chunks land in order if it feeds a view: a replay skips all of a key's rows before its newest. */
    private void sendUntilAcknowledged(Chunk chunk, CompletableFuture<?> previous) {
        boolean mayOvertake = !previous.isDone() || previous.isCompletedExceptionally();
        if (chunk.buffer.target.strategy().ordered()
                || (mayOvertake && throughOutages(chunk, () -> feedsViews(chunk)))) {
            Threads.await(previous);
        }
        if (!throughOutages(chunk, () -> trySend(chunk))) {
            throw requireNonNull(chunk.unanswered);
        }
    }

    private boolean throughOutages(Chunk chunk, BooleanSupplier request) {
        try {
            for (Backoff backoff = new Backoff(); ; Threads.sleep(backoff.next())) {
                try {
                    return request.getAsBoolean();
                } catch (Problem.Outage outage) {
                    Refusals refusals = chunk.buffer.refusals;
                    if (refusals != null
                            && refusals.givesUp(outage, Duration.ofNanos(System.nanoTime() - chunk.begunAt))) {
                        throw outage;
                    }
                    outages.accept(outage);
                    retrying.add(chunk);
                }
            }
        } finally {
            retrying.remove(chunk);
        }
    }

    /**
     * False if the chunk may have landed and must not be sent again: ClickHouse gives a view even the rows that the table
     * discards by their token. The next run's replay finds out what is there.
     */
    private boolean trySend(Chunk chunk) {
        if (chunk.rows == 0 || chunk.buffer.abandoned) {
            return true;
        }
        if (chunk.unanswered != null && feedsViews(chunk)) {
            return false;
        }
        try {
            long began = System.nanoTime();
            chunk.batch.send(clickHouse);
            insertNanos = (System.nanoTime() - began) / (1 + chunk.bytes / SMALL_BYTES);
        } catch (Problem.Outage outage) {
            chunk.unanswered = ClickHouse.answered(outage) ? chunk.unanswered : outage;
            throw outage;
        }
        chunk.buffer.acknowledged.accept(chunk.rows);
        return true;
    }

    private boolean feedsViews(Chunk chunk) {
        return new ReplicaCatalog(clickHouse)
                .feedsViews(chunk.buffer.target.table().name());
    }

    /** Is asked about each row before it joins a chunk. */
    public interface Filter {
        boolean skips(TargetTable target, Row row, RowMetadata metadata);
    }

    private record InFlight(Chunk chunk, Future<?> sent) {}

    /** Rows of one table that go out together, with the same bytes however often they are tried. */
    private final class Chunk {
        private final long sequence = ++lastSequence;
        private final WriteStrategy.EncodedRows batch;
        private final TableBuffer buffer;
        private final long begunAt = System.nanoTime();
        private long lowest = Long.MAX_VALUE;
        private long highest;
        private long bytes;
        private int rows;
        private Problem.@Nullable Outage unanswered;

        Chunk(WriteStrategy.EncodedRows batch, TableBuffer buffer) {
            this.batch = batch;
            this.buffer = buffer;
        }

        boolean large() {
            return bytes >= LARGE_BYTES;
        }
    }

    /** Collects one table's rows into its next chunk. */
    public final class TableBuffer {
        private final TargetTable target;
        private final LongConsumer acknowledged;
        private final @Nullable Refusals refusals;
        private volatile boolean abandoned;
        private @Nullable Chunk chunk;
        private CompletableFuture<?> previous = CompletableFuture.completedFuture(null);
        private long lastSent = System.nanoTime() - Duration.ofDays(1).toNanos();

        private TableBuffer(TargetTable target, LongConsumer acknowledged, @Nullable Refusals refusals) {
            this.refusals = refusals;
            this.target = target;
            this.acknowledged = acknowledged;
        }

        /** Waits while too many bytes are unacknowledged. */
        public void write(Row row, RowMetadata metadata) {
            if (filter.skips(target, row, metadata)) {
                return;
            }
            Chunk current = current();
            int added = current.batch.add(row, metadata, second, ahead);
            current.lowest = Math.min(current.lowest, metadata.plainVersion());
            current.highest = Math.max(current.highest, metadata.plainVersion());
            current.rows++;
            current.bytes += added;
            bufferedBytes += added;
            if (current.rows >= tuning.chunkRows() || current.bytes >= tuning.chunkBytes()) {
                send();
            }
            makeRoom();
        }

        private Chunk current() {
            if (chunk == null) {
                chunk = new Chunk(target.strategy().newChunk(pages), this);
                open.add(this);
            }
            return chunk;
        }

        private void send() {
            Chunk full = current();
            chunk = null;
            open.remove(this);
            lastSent = System.nanoTime();
            CompletableFuture<?> before = previous;
            previous = CompletableFuture.runAsync(() -> sendUntilAcknowledged(full, before), senders);
            inFlight.add(new InFlight(full, previous));
        }
    }
}
