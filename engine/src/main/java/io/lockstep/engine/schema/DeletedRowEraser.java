package io.lockstep.engine.schema;

import static java.util.stream.Collectors.toSet;

import io.lockstep.config.Settings;
import io.lockstep.engine.checkpoint.Checkpointer;
import io.lockstep.engine.clock.VersionSequencer;
import io.lockstep.engine.status.StatusTracker;
import io.lockstep.engine.table.CapturedTable;
import io.lockstep.engine.table.CapturedTables;
import io.lockstep.engine.table.Replica;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.model.concurrent.Threads;
import io.lockstep.store.BackfillRequest;
import io.lockstep.store.OffsetStore;
import io.lockstep.writer.client.StatementRejected;
import io.lockstep.writer.insert.TargetTable;
import io.lockstep.writer.rows.Erasure;
import io.lockstep.writer.table.ReplicaTable;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Makes sure that a deleted row's values leave ClickHouse within the trash's retention. It goes through the tables
 * three times in that span, one at a time, and spares the tombstones of the last third: an insert that comes late must
 * still find them.
 */
public final class DeletedRowEraser implements AutoCloseable {
    private static final Duration SHORTEST_ROUND = Duration.ofSeconds(5);

    private final OffsetStore store;
    private final Replica replica;
    private final CapturedTables tables;
    private final Checkpointer checkpointer;
    private final StatusTracker status;
    private final boolean enabled;
    private final Duration third;
    private final ExecutorService merger = Executors.newSingleThreadExecutor(Threads.named("erase"));
    private final Deque<Supplier<Optional<Merge>>> round = new ArrayDeque<>();
    private @Nullable Merge merge;
    private long roundBegan;

    /** @param finish is given the merged partitions, on the pipeline's thread */
    private record Merge(TableId table, Future<List<String>> partitions, Consumer<List<String>> finish) {}

    public DeletedRowEraser(
            Settings settings,
            OffsetStore store,
            Replica replica,
            CapturedTables tables,
            Checkpointer checkpointer,
            StatusTracker status) {
        this.store = store;
        this.replica = replica;
        this.tables = tables;
        this.checkpointer = checkpointer;
        this.status = status;
        this.enabled = settings.history() == null && !settings.policies().ignoreDeletes();
        this.third = settings.policies().trashRetention().dividedBy(3);
    }

    public void advance() {
        if (merge != null) {
            if (merge.partitions().isDone()) {
                finish(merge);
                merge = null;
            }
        } else if (!round.isEmpty()) {
            merge = round.remove().get().orElse(null);
        } else if (enabled) {
            beginRoundIfDue();
        }
    }

    /** Drops the tables in the trash that have expired, and shadow tables that are no longer in use. */
    public void emptyTrash() {
        replica.mend(status::warn);
        Set<TableId> inUse =
                tables.all().stream().map(CapturedTable::destination).collect(toSet());
        try {
            replica.trash().purge(inUse).forEach(step -> step.run(replica.clickHouse()));
        } catch (StatementRejected | Problem.Refusal kept) {
            status.warn("The trash could not be emptied. " + kept.getMessage());
        }
    }

    @Override
    public void close() {
        merger.shutdownNow();
    }

    private void beginRoundIfDue() {
        long now = System.currentTimeMillis();
        long last = roundBegan > 0 ? roundBegan : store.erasedAt().orElse(now);
        if (!store.erasedAt().equals(Optional.of(last))) {
            store.batch().erasedAt(last).save();
        }
        if (Math.abs(now - last) >= Math.max(third.toMillis(), SHORTEST_ROUND.toMillis())) {
            roundBegan = now;
            tables.all().forEach(table -> round.add(() -> begin(table)));
            replica.ownership().tables(replica.clickHouse()).stream()
                    .filter(Predicate.not(inUse()::contains))
                    .forEach(name -> round.add(() -> beginUnused(name)));
        }
    }

    private Optional<Merge> begin(CapturedTable table) {
        if (!isCurrent(table)) {
            return Optional.empty();
        }
        TargetTable target = table.target();
        long upTo = finalVersion(table);
        Erasure erasure = Erasure.of(replica.clickHouse(), target, upTo);
        return Optional.of(new Merge(table.replica(), merger.submit(erasure::merge), partitions -> {
            if (isCurrent(table) && table.target().equals(target)) {
                table.markErased(upTo);
                checkpointer.save();
                erasure.dropTombstones(partitions);
            }
        }));
    }

    private Set<TableId> inUse() {
        return tables.all().stream()
                .flatMap(table -> Stream.of(table.replica(), table.destination()))
                .collect(toSet());
    }

    /** In the trash, or left by a drop that was ignored. Such a one may come back into use. */
    private Optional<Merge> beginUnused(TableId name) {
        return replica.describeOwn(name).map(table -> {
            Erasure erasure = Erasure.ofUnused(replica.clickHouse(), table);
            return new Merge(name, merger.submit(erasure::merge), partitions -> {
                if (!inUse().contains(name)
                        && replica.describeOwn(name).map(ReplicaTable::uuid).equals(Optional.of(table.uuid()))) {
                    erasure.dropTombstones(partitions);
                }
            });
        });
    }

    private void finish(Merge done) {
        try {
            List<String> partitions = Threads.await(done.partitions());
            if (!partitions.isEmpty()) {
                done.finish().accept(partitions);
            }
        } catch (StatementRejected | Problem.Refusal | Problem.Outage failure) {
            if (tables.writesTo(done.table())) {
                status.warn("Deleted rows could not be erased from " + done.table() + " this time. "
                        + failure.getMessage());
            }
        }
    }

    /** Nothing at or below this version is written again: not by a replay, and not by a running backfill. */
    private long finalVersion(CapturedTable table) {
        long aged = VersionSequencer.at(System.currentTimeMillis() - third.toMillis());
        long version = Math.min(aged, checkpointer.savedVersion());
        for (BackfillRequest request : table.backfillRequests()) {
            version = request.progress() == null
                    ? version
                    : Math.min(version, request.progress().sweep() - 1);
        }
        long overlap = table.overlap().copy();
        return overlap == 0 ? version : Math.min(version, overlap - 1);
    }

    private boolean isCurrent(CapturedTable table) {
        return table.bound() && tables.contains(table);
    }
}
