package io.lockstep.writer.insert;

import io.lockstep.config.Tuning;
import io.lockstep.model.Problem;
import io.lockstep.model.Row;
import io.lockstep.model.concurrent.Backoff;
import io.lockstep.model.concurrent.Threads;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.table.RowMetadata;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Gathers the stream's rows into chunks and inserts those in parallel, in any order. One thread calls it. An outage is
 * retried forever; any other failure is sticky, and no chunk from it on counts as acknowledged.
 */
public final class ChunkWriter implements AutoCloseable {
    private final ClickHouse clickHouse;
    private final Tuning tuning;
    private final Consumer<Problem.Outage> outages;
    private final ExecutorService senders;
    private final Set<TableBuffer> open = new LinkedHashSet<>();
    private final Deque<Flight> flights = new ArrayDeque<>();
    private final AtomicInteger retrying = new AtomicInteger();
    private long sequence;
    private long bufferedBytes;
    private long second;

    public ChunkWriter(ClickHouse clickHouse, Tuning tuning, Consumer<Problem.Outage> outages) {
        this.clickHouse = clickHouse;
        this.tuning = tuning;
        this.outages = outages;
        this.senders = Executors.newFixedThreadPool(tuning.insertThreads(), Threads.named("insert"));
    }

    /** One table's way in. {@code acknowledged} is told how many rows ClickHouse has taken, on another thread. */
    public TableBuffer buffer(TargetTable target, LongConsumer acknowledged) {
        return new TableBuffer(target, acknowledged);
    }

    /** The rows that are written from now on were committed in this second. */
    public void setCommitSecond(long epochSecond) {
        second = epochSecond;
    }

    /**
     * Sends the unfilled chunks of the tables that have sent none for {@code gap}, oldest first, as far as there are
     * senders free. A small one does not overtake a large one, so that a quiet table does not look caught up while a
     * busy one is behind.
     */
    public void sendDue(Duration gap) {
        reap();
        long quietSince = System.nanoTime() - gap.toNanos();
        int free = Math.max(0, 2 * tuning.insertThreads() - flights.size());
        long oldestLarge = Stream.concat(
                        flights.stream().map(Flight::chunk), open.stream().map(TableBuffer::current))
                .filter(Chunk::large)
                .mapToLong(Chunk::sequence)
                .min()
                .orElse(Long.MAX_VALUE);
        open.stream()
                .filter(lane -> lane.lastSent - quietSince <= 0)
                .filter(lane -> lane.current().large() || lane.current().sequence() < oldestLarge)
                .limit(free)
                .toList()
                .forEach(TableBuffer::send);
    }

    /** Stands for all rows written so far. */
    public long written() {
        return sequence;
    }

    /** Whether ClickHouse has acknowledged all that {@link #written} stood for. */
    public boolean acknowledged(long written) {
        reap();
        return flights.stream().noneMatch(flight -> flight.chunk().sequence() <= written)
                && (open.isEmpty() || open.iterator().next().current().sequence() > written);
    }

    public boolean idle() {
        return open.isEmpty() && flights.isEmpty();
    }

    /** Whether an insert is waiting out an outage. Any thread may ask. */
    public boolean retrying() {
        return retrying.get() > 0;
    }

    /** Returns once ClickHouse has acknowledged every row. */
    public void drain() {
        List.copyOf(open).forEach(TableBuffer::send);
        while (!flights.isEmpty()) {
            awaitOldest();
        }
    }

    @Override
    public void close() {
        senders.shutdownNow();
    }

    private void makeRoom() {
        while (bufferedBytes > tuning.bufferBytes()) {
            if (flights.isEmpty()) {
                open.stream()
                        .sorted(Comparator.comparingLong(lane -> -lane.current().bytes()))
                        .limit(Math.max(1, open.size() / 4))
                        .toList()
                        .forEach(TableBuffer::send);
            }
            awaitOldest();
        }
    }

    private void awaitOldest() {
        Threads.await(flights.element().sent());
        reap();
    }

    private void reap() {
        for (Iterator<Flight> each = flights.iterator(); each.hasNext(); ) {
            Flight flight = each.next();
            if (flight.sent().isDone()) {
                Threads.await(flight.sent());
                bufferedBytes -= flight.chunk().bytes();
                each.remove();
            }
        }
    }

    private void sendUntilAcknowledged(Chunk chunk) {
        Backoff backoff = new Backoff();
        if (trySend(chunk)) {
            return;
        }
        retrying.incrementAndGet();
        try {
            do {
                Threads.sleep(backoff.next());
            } while (!trySend(chunk));
        } finally {
            retrying.decrementAndGet();
        }
    }

    private boolean trySend(Chunk chunk) {
        try {
            chunk.send(clickHouse);
            return true;
        } catch (Problem.Outage outage) {
            outages.accept(outage);
            return false;
        }
    }

    private record Flight(Chunk chunk, Future<?> sent) {}

    public final class TableBuffer {
        private final TargetTable target;
        private final LongConsumer acknowledged;
        private @Nullable Chunk chunk;
        private @Nullable Future<?> previous;
        private long lastSent = System.nanoTime() - Duration.ofDays(1).toNanos();

        private TableBuffer(TargetTable target, LongConsumer acknowledged) {
            this.target = target;
            this.acknowledged = acknowledged;
        }

        /** Waits while too many bytes are unacknowledged. */
        public void write(Row row, RowMetadata stamp) {
            Chunk current = current();
            bufferedBytes += current.add(row, stamp, second);
            if (current.rows() >= tuning.chunkRows() || current.bytes() >= tuning.chunkBytes()) {
                send();
            }
            makeRoom();
        }

        private Chunk current() {
            if (chunk == null) {
                chunk = new Chunk(++sequence, target, acknowledged);
                open.add(this);
            }
            return chunk;
        }

        private void send() {
            Chunk full = current();
            chunk = null;
            open.remove(this);
            lastSent = System.nanoTime();
            // A history table takes its chunks in order, and none after one that failed.
            Future<?> awaited = target.history() == null ? null : previous;
            previous = senders.submit(() -> {
                if (awaited != null) {
                    Threads.await(awaited);
                }
                sendUntilAcknowledged(full);
            });
            flights.add(new Flight(full, previous));
        }
    }
}
