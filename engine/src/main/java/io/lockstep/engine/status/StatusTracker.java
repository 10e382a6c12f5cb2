package io.lockstep.engine.status;

import static io.lockstep.engine.status.RecentEvents.oneLine;

import io.lockstep.model.Position;
import io.lockstep.model.TableFault;
import io.lockstep.model.TableId;
import io.lockstep.model.source.SourceMonitor;
import io.lockstep.writer.type.UnfitValue;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BooleanSupplier;
import java.util.function.LongConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps the pipeline's {@link Status}, and logs its events. It outlives a run, and is safe from any thread. */
public final class StatusTracker {
    private static final Logger LOG = LoggerFactory.getLogger("io.lockstep.Replicator");
    private static final int MOST_WIDENINGS = 50;
    private static final long QUIET_NANOS = Duration.ofSeconds(30).toNanos();

    /** An idle source still answers a watermark every second. */
    private static final Duration STALL = Duration.ofSeconds(15);

    private final RecentEvents events = new RecentEvents();
    private final Deque<String> widenings = new ArrayDeque<>();
    private final Map<TableId, TableCounters> counters = new ConcurrentHashMap<>();
    private final Set<String> clampedColumns = ConcurrentHashMap.newKeySet();
    private final LongAdder streamed = new LongAdder();
    private final LongAdder copied = new LongAdder();
    private final LongAdder unchanged = new LongAdder();
    private final LongAdder read = new LongAdder();
    private final LongAdder clamped = new LongAdder();
    private long schemaChanges;
    private long errors;
    private Status.State state = Status.State.STARTING;
    private BooleanSupplier stalled = () -> false;
    private List<Status.TableStatus> tables = List.of();
    private List<String> leftovers = List.of();
    private List<String> starvedViews = List.of();
    private @Nullable Instant caughtUpTo;
    private @Nullable Position position;
    private @Nullable Instant viewsShow;
    private @Nullable String viewsWaitFor;
    private SourceMonitor monitor = OptionalLong::empty;
    private long heardAt = System.nanoTime();
    private @Nullable String error;
    private @Nullable Instant errorSince;
    private boolean errorIsCurrent;
    private boolean haltedOnDdl;
    private long reportedAt = System.nanoTime();

    public synchronized Status status() {
        Instant now = Instant.now();
        OptionalLong retained = monitor.retainedBytes();
        // An insert may be waiting again before it has said why.
        boolean failing = errorIsCurrent || stalled.getAsBoolean();
        boolean silent = !failing && silent();
        return new Status(
                state(),
                age(caughtUpTo, now),
                position,
                retained.isPresent() ? retained.getAsLong() : null,
                failing ? error : silent ? silence() : null,
                failing ? errorSince : silent ? now.minusNanos(System.nanoTime() - heardAt) : null,
                haltedOnDdl && state == Status.State.HALTED,
                new Status.Counts(
                        streamed.sum(),
                        copied.sum(),
                        unchanged.sum(),
                        read.sum(),
                        schemaChanges,
                        clamped.sum(),
                        errors),
                tables.stream().map(this::withActivity).toList(),
                events.list(),
                viewsShow == null && viewsWaitFor == null ? null : new Status.Views(age(viewsShow, now), viewsWaitFor),
                Stream.of(leftovers, starvedViews, widenings)
                        .flatMap(Collection::stream)
                        .toList());
    }

    public synchronized Status.State state() {
        return stalled.getAsBoolean() || silent() ? Status.State.RETRYING : state;
    }

    /** Returns whether the state has changed. */
    public synchronized boolean enter(Status.State next) {
        boolean changed = next != state;
        state = next;
        stalled = () -> false;
        errorIsCurrent &= next != Status.State.PAUSED && next != Status.State.STANDBY;
        return changed;
    }

    /** {@code waiting} is asked from other threads, since the pipeline's own may be the one that waits. */
    public synchronized void running(List<Status.TableStatus> now, BooleanSupplier waiting) {
        if (!replicating()) {
            heard();
        }
        state = now.stream().allMatch(table -> table.backfills().isEmpty() || table.setAside() != null)
                ? Status.State.STREAMING
                : Status.State.COPYING;
        tables = now;
        stalled = waiting;
        if (errorIsCurrent && !waiting.getAsBoolean()) {
            errorIsCurrent = false;
            LOG.info("{}", events.add(Status.Event.Kind.RECOVERY, "Replicating again"));
        }
    }

    /** The pipeline has taken something from the change stream. */
    public synchronized void heard() {
        heardAt = System.nanoTime();
    }

    /** Returns the previous monitor. */
    public synchronized SourceMonitor watch(SourceMonitor next) {
        SourceMonitor before = monitor;
        monitor = next;
        return before;
    }

    public synchronized void tables(List<Status.TableStatus> now) {
        tables = now;
    }

    public synchronized void saved(Position saved) {
        position = saved;
    }

    /** What was measured at the old position says nothing of the new one, which a standby does not know. */
    public synchronized void jumpedTo(@Nullable Position to) {
        position = to;
        caughtUpTo = null;
    }

    /** The replica holds all that the source had committed by then. */
    public synchronized void caughtUpTo(Instant moment) {
        if (caughtUpTo == null || moment.isAfter(caughtUpTo)) {
            caughtUpTo = moment;
        }
    }

    /** The consistent views show all that the source had committed by then. */
    public synchronized void viewsShow(Instant moment) {
        viewsShow = moment;
    }

    public synchronized void viewsWaitFor(@Nullable String reason) {
        viewsWaitFor = reason == null ? null : oneLine(reason);
    }

    public long rowsWritten(TableId table) {
        return counters(table).activity().writtenRows();
    }

    public void rowsStored(TableId table, long rows) {
        counters(table).stored(rows);
    }

    public LongConsumer streamCounter(TableId table) {
        TableCounters own = counters(table);
        return rows -> {
            own.streamed(rows);
            streamed.add(rows);
        };
    }

    /** Counts the rows of one table's backfill. */
    public final class CopyCounter {
        private final TableCounters own;

        private CopyCounter(TableCounters own) {
            this.own = own;
        }

        /** One more has come from the source. */
        public void read() {
            read.increment();
        }

        /** So many were written, and so many the replica had already. */
        public void add(long written, long equal) {
            own.copied(written);
            copied.add(written);
            unchanged.add(equal);
        }
    }

    public CopyCounter copyCounter(TableId table) {
        return new CopyCounter(counters(table));
    }

    public void clamped(UnfitValue unfit) {
        clamped.increment();
        String message = String.valueOf(unfit.getMessage());
        if (clampedColumns.add(message)) {
            warn(message + ". The nearest value is stored instead, as on.unfit.value says.");
        }
    }

    /** The key stays out of the log, from which a deleted row could not be erased. */
    public synchronized void widened(UnfitValue unfit, String type) {
        String text = unfit.getMessage() + ". It is " + type + " now.";
        warn(text);
        widenings.add(oneLine(text
                + unfit.key().map(key -> " The row has the key " + key + ".").orElse("")));
        if (widenings.size() > MOST_WIDENINGS) {
            widenings.remove();
        }
    }

    public synchronized void schemaChange(String text) {
        schemaChanges++;
        LOG.info("Followed {}", events.add(Status.Event.Kind.SCHEMA_CHANGE, text));
    }

    public synchronized void copied(String text) {
        LOG.info("{}", events.add(Status.Event.Kind.COPY, text));
    }

    /** The source or the leader may be another one now. */
    public synchronized void failover(String text) {
        LOG.info("{}", events.add(Status.Event.Kind.FAILOVER, text));
    }

    public synchronized void warn(String text) {
        LOG.warn("{}", events.add(Status.Event.Kind.WARNING, text));
    }

    /** One line per outage, however often it is met. */
    public synchronized void retrying(String reason) {
        errors++;
        // A server words each refusal anew, with its figures and query id.
        if (!errorIsCurrent || (!reason.equals(error) && System.nanoTime() - reportedAt > QUIET_NANOS)) {
            reportedAt = System.nanoTime();
            LOG.warn("Retrying until this passes: {}", events.add(Status.Event.Kind.ERROR, reason));
        }
        error = reason;
        errorSince = errorIsCurrent ? errorSince : Instant.now();
        errorIsCurrent = true;
    }

    public synchronized void leftovers(List<String> messages) {
        leftovers = messages.stream().map(RecentEvents::oneLine).toList();
    }

    /** Each is logged as an error once, and shown for as long as it lasts. */
    public synchronized void starvedViews(List<String> messages) {
        List<String> now = messages.stream().map(RecentEvents::oneLine).toList();
        for (String message : now) {
            if (!starvedViews.contains(message)) {
                errors++;
                LOG.error("{}", events.add(Status.Event.Kind.ERROR, message));
            }
        }
        starvedViews = now;
    }

    public synchronized void setAside(TableId table, String cause) {
        errors++;
        counters(table).failed();
        LOG.error("{}", events.add(Status.Event.Kind.ERROR, "Set aside " + table + ": " + cause));
    }

    /** What is left is the same each time that ClickHouse refuses a statement. */
    public static String withoutQueryId(String reason) {
        return reason.replaceAll("\\s*\\(queryId=[^)]*\\)", "");
    }

    public synchronized void halted(String reason) {
        errors++;
        enter(Status.State.HALTED);
        events.add(Status.Event.Kind.ERROR, reason);
        LOG.error("Halted: {}", oneLine(reason));
        error = reason;
        errorSince = Instant.now();
        errorIsCurrent = true;
        haltedOnDdl = false;
    }

    /** Skipping a schema change would get past the present halt. */
    public synchronized void haltedOnDdl() {
        haltedOnDdl = true;
    }

    private static @Nullable Duration age(@Nullable Instant moment, Instant now) {
        return moment == null ? null : Duration.between(moment.isAfter(now) ? now : moment, now);
    }

    private boolean replicating() {
        return state == Status.State.STREAMING || state == Status.State.COPYING;
    }

    private boolean silent() {
        return replicating() && System.nanoTime() - heardAt > STALL.toNanos();
    }

    private String silence() {
        return "Nothing has moved for " + TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - heardAt)
                + " seconds: a server is silent, or busy with a long statement.";
    }

    private TableCounters counters(TableId table) {
        return counters.computeIfAbsent(table, unknown -> new TableCounters());
    }

    private Status.TableStatus withActivity(Status.TableStatus table) {
        TableFault fault = table.setAside();
        return new Status.TableStatus(
                table.source(),
                table.replica(),
                table.columns(),
                counters(table.source()).activity(),
                table.backfills(),
                table.verified(),
                fault == null ? null : new TableFault(fault.kind(), oneLine(fault.message())),
                table.completeAt());
    }
}
