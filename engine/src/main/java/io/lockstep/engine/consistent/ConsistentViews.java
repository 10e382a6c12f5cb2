package io.lockstep.engine.consistent;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import io.lockstep.config.ConsistentSettings;
import io.lockstep.engine.clock.Watermarks;
import io.lockstep.engine.schema.SchemaFollower;
import io.lockstep.engine.status.StatusTracker;
import io.lockstep.engine.table.CapturedTable;
import io.lockstep.engine.table.CapturedTables;
import io.lockstep.engine.task.PeriodicTask;
import io.lockstep.model.Change;
import io.lockstep.model.Position;
import io.lockstep.model.Problem;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.TableId;
import io.lockstep.writer.client.StatementRejected;
import io.lockstep.writer.consistent.ViewPublisher;
import io.lockstep.writer.insert.ChunkWriter;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the cuts that the consistent views show. A cut is made at a watermark, which lies between transactions and
 * past all that earlier runs wrote. It is published at the next watermark, since a source whose log has no DDL tells
 * only then of a schema change from just before. What goes wrong with the views never stops the pipeline.
 */
public final class ConsistentViews implements AutoCloseable {
    private static final String FAILURE = "this to pass: ";
    private static final Duration RETRY = Duration.ofSeconds(1);
    private static final Duration QUICK_RETRY = Duration.ofMillis(100);
    /** An obstacle that outlasts these is tried at the routine watermarks. */
    private static final int QUICK_TRIES = 10;

    private static final Duration TIDYING = Duration.ofSeconds(5);

    /** How long a view may go on showing values that the configuration has come to hide. */
    private static final Duration HIDING = Duration.ofSeconds(10);
    /** The stream stands still while parts are attached, and then runs for at least this many times as long. */
    private static final int REST_FACTOR = 2;

    private final ConsistentSettings settings;
    private final ViewPublisher publisher;
    private final CapturedTables tables;
    private final Watermarks watermarks;
    private final ChunkWriter writer;
    private final Obstacles obstacles;
    private final StatusTracker status;
    private final PeriodicTask tidying = new PeriodicTask(TIDYING, 5, this::tidy);

    private final Map<TableId, Hiding> hiding = new HashMap<>();
    private boolean open;
    private boolean cleared;
    private @Nullable Position position;
    private Instant lastCommit = Instant.MIN;
    private @Nullable Cut unpublished;
    private @Nullable String waitingFor = "the stream to pass what was written before its start";
    /** The watermark of the last published cut that left no table out. */
    private long shown;

    private long published;
    /** The first watermark that is sure to follow every schema change that has been applied. */
    private long schemasAt;

    private long due = System.nanoTime();
    private long restUntil = due;
    private boolean requested;
    private long misses;

    /** @param lacking why a table that has no view yet was left out */
    private record Cut(
            long watermark,
            Position position,
            Instant committed,
            List<CapturedTable> tables,
            @Nullable String lacking) {}

    private record Hiding(long watermark, long deadline) {}

    public ConsistentViews(
            ConsistentSettings settings,
            ViewPublisher publisher,
            CapturedTables tables,
            Watermarks watermarks,
            ChunkWriter writer,
            Obstacles obstacles,
            StatusTracker status) {
        this.settings = settings;
        this.publisher = publisher;
        this.tables = tables;
        this.watermarks = watermarks;
        this.writer = writer;
        this.obstacles = obstacles;
        this.status = status;
    }

    /** Sees each change once it has been applied. By a watermark, all rows before it must be with the writer. */
    public void applied(Change change) {
        if (change instanceof Change.Rows rows) {
            lastCommit = rows.transaction().committed();
        } else if (change instanceof Change.Commit commit) {
            position = commit.position();
        } else if (change instanceof Change.Watermark watermark) {
            obstacles.delivered(watermark);
            if (open) {
                publish();
                cutIfDue();
            }
        } else if (change instanceof Change.Barrier barrier
                && barrier.changes().stream().anyMatch(this::mayBeOutOfOrder)) {
            unpublished = null;
            schemasAt = watermarks.nextSoon();
            hurry();
        }
    }

    /** Asks for a watermark when a cut is due, and drops what is no longer needed. */
    public void advance() {
        if (!settings.enabled()) {
            clear();
        } else if (open) {
            if (!requested && unpublished == null && isDue()) {
                requested = true;
                watermarks.nextSoon();
            }
            tidying.runIfDue();
        } else if (isDue()) {
            attempt(() -> {
                publisher.open().ifPresent(status::viewsShow);
                status.viewsWaitFor(waitingFor);
                open = true;
            });
        }
    }

    /** Whether this replica table's view has lost what it showed at the first call. One that stands still is dropped. */
    public boolean forgets(TableId replica) {
        if (!settings.enabled()) {
            return true;
        }
        Hiding since = hiding.computeIfAbsent(
                replica, any -> new Hiding(watermarks.next(), System.nanoTime() + HIDING.toNanos()));
        if (open && (published >= since.watermark() || !publisher.shows(replica))) {
            hiding.remove(replica);
            return true;
        }
        if (System.nanoTime() - since.deadline() >= 0) {
            attempt(() -> publisher.withdraw(replica));
            open = false;
            unpublished = null;
        }
        hurry();
        return false;
    }

    /** Begins to wait for what the source has committed by now. */
    public CommitWait newWait() {
        return new CommitWait(tables, watermarks, obstacles, this);
    }

    @Override
    public void close() {
        publisher.close();
    }

    /** The next cut does not wait for the interval. */
    void hurry() {
        due = System.nanoTime();
    }

    /** What keeps the views from showing all up to this watermark, if anything. */
    Optional<String> awaited(long watermark) {
        if (!settings.enabled() || shown >= watermark) {
            return Optional.empty();
        }
        if (unpublished == null) {
            hurry();
        }
        return Optional.of("the consistent views" + (waitingFor == null ? "" : ", which wait for " + waitingFor));
    }

    private boolean isDue() {
        long now = System.nanoTime();
        return now - due >= 0 && now - restUntil >= 0;
    }

    /** Rows are deleted in the log's order. A definition may come from the catalog, sooner or later than its rows. */
    private boolean mayBeOutOfOrder(SchemaChange change) {
        return !(change instanceof SchemaChange.Truncate || change instanceof SchemaChange.DeleteRange)
                && (settings.includes(SchemaFollower.subject(change))
                        || (change instanceof SchemaChange.Rename rename && settings.includes(rename.to())));
    }

    private void cutIfDue() {
        Position at = position;
        if (!open || at == null || !isDue()) {
            return;
        }
        long watermark = watermarks.delivered();
        String obstacle = watermark < schemasAt
                ? "the stream to pass a schema change"
                : obstacles.ofAll().orElse(null);
        String lacking = null;
        List<CapturedTable> chosen = new ArrayList<>();
        for (List<CapturedTable> sharing : matchingByReplica()) {
            TableId replica = sharing.get(0).replica();
            String own = sharing.stream()
                    .flatMap(table -> obstacleOf(table, watermark).stream())
                    .findFirst()
                    .orElse(null);
            if (own == null) {
                chosen.addAll(sharing);
            } else if (!publisher.shows(replica) || publisher.isTaken(replica)) {
                lacking = own;
            } else if (obstacle == null) {
                obstacle = own;
            }
        }
        if (obstacle != null) {
            waitFor(obstacle);
            if (++misses <= QUICK_TRIES) {
                rest(QUICK_RETRY.toNanos());
            }
            return;
        }
        Instant asked = watermarks.deliveredAt();
        cut(new Cut(watermark, at, lastCommit.isAfter(asked) ? lastCommit : asked, chosen, lacking));
    }

    private List<List<CapturedTable>> matchingByReplica() {
        return tables.all().stream()
                .collect(groupingBy(CapturedTable::replica, LinkedHashMap::new, toList()))
                .values()
                .stream()
                .filter(sharing -> sharing.stream().anyMatch(table -> settings.includes(table.id())))
                .toList();
    }

    private Optional<String> obstacleOf(CapturedTable table, long watermark) {
        Optional<String> ahead = table.readAheadOf(watermark)
                ? Optional.of("the stream to pass rows of " + table.id() + " that were read from the source")
                : Optional.empty();
        return obstacles.of(table).or(() -> nameTaken(table)).or(() -> ahead);
    }

    private Optional<String> nameTaken(CapturedTable table) {
        return Optional.of(table.replica())
                .filter(publisher::isTaken)
                .map(replica -> "the name " + ConsistentSettings.viewOf(replica) + " to be free. Rename what has it"
                        + " in ClickHouse, or take " + table.id() + " out of consistent.tables");
    }

    private void cut(Cut cut) {
        long began = System.nanoTime();
        // The watermark that confirms the cut travels meanwhile.
        watermarks.nextSoon();
        watermarks.requestIfDue();
        writer.drain();
        long drained = System.nanoTime();
        attempt(() -> {
            Set<TableId> seen = new HashSet<>();
            publisher.prepare(cut.tables().stream()
                    .filter(table -> seen.add(table.replica()))
                    .map(CapturedTable::target)
                    .toList());
            unpublished = cut;
            misses = 0;
            due = began + settings.interval().toNanos();
            rest(Math.min(RETRY.toNanos(), REST_FACTOR * (System.nanoTime() - drained)));
        });
    }

    private void publish() {
        Cut cut = unpublished;
        unpublished = null;
        if (cut == null) {
            return;
        }
        Optional<String> obstacle = cut.tables().stream()
                .flatMap(table -> obstacles.of(table).stream())
                .findFirst();
        if (obstacle.isPresent()) {
            waitFor(obstacle.get());
            hurry();
            return;
        }
        attempt(() -> {
            publisher.publish(cut.position(), cut.committed());
            published = cut.watermark();
            status.viewsShow(cut.committed());
            waitFor(cut.tables().stream()
                    .flatMap(table -> nameTaken(table).stream())
                    .findFirst()
                    .orElse(cut.lacking()));
            shown = waitingFor == null ? cut.watermark() : shown;
        });
    }

    private void tidy() {
        attempt(publisher::tidy);
    }

    private void clear() {
        if (!cleared) {
            cleared = true;
            try {
                publisher.dropAll();
            } catch (StatementRejected | Problem.Refusal kept) {
                status.warn("The consistent views of an earlier run could not be dropped. " + kept.getMessage());
            }
        }
    }

    private void attempt(Runnable work) {
        try {
            work.run();
        } catch (StatementRejected | Problem.Refusal | Problem.Outage failure) {
            if (waitingFor == null || !waitingFor.startsWith(FAILURE)) {
                status.warn("The consistent views stand still. " + failure.getMessage());
            }
            waitFor(FAILURE + failure.getMessage());
            open = false;
            unpublished = null;
            rest(RETRY.toNanos());
        }
    }

    private void rest(long nanos) {
        restUntil = System.nanoTime() + nanos;
        requested = false;
    }

    private void waitFor(@Nullable String reason) {
        waitingFor = reason;
        status.viewsWaitFor(reason);
    }
}
