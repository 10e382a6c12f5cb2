package io.lockstep.engine;

import io.lockstep.engine.backfill.Backfill;
import io.lockstep.engine.backfill.RowCondition;
import io.lockstep.engine.clock.Watermarks;
import io.lockstep.engine.consistent.ConsistentViews;
import io.lockstep.engine.schema.Reconciler;
import io.lockstep.engine.table.CapturedTable;
import io.lockstep.engine.table.CapturedTables;
import io.lockstep.engine.table.Isolation;
import io.lockstep.model.Change;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.store.BackfillRequest;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What an operator's resync, verification or repair does to the tables of one run, on the pipeline's thread. */
record TableCommands(
        CapturedTables tables,
        Watermarks watermarks,
        Reconciler reconciler,
        Backfill.Resources resources,
        ConsistentViews views,
        Runnable saveAndReport) {

    List<CompletableFuture<Void>> resync(List<String> names, @Nullable String where) {
        BackfillRequest.Scope scope =
                where == null ? new BackfillRequest.Whole() : new BackfillRequest.Where(RowCondition.check(where));
        List<CapturedTable> chosen = tables.named(names);
        if (where != null) {
            chosen.forEach(table -> RowCondition.requireUnmasked(where, table.schema()));
        }
        return backfill(chosen, "a resync", scope);
    }

    CompletableFuture<Void> repair(TableId id, BackfillRequest.Scope scope) {
        return backfill(List.of(find(id)), "a repair", scope).get(0);
    }

    /** Returns how many tables are set aside. */
    int retryNow() {
        List<CapturedTable> aside = tables.all().stream()
                .filter(table -> table.health().fault() != null)
                .toList();
        aside.forEach(table -> table.health().retryNow());
        return aside.size();
    }

    List<TableId> named(List<String> names) {
        Stream<TableId> hidden =
                tables.hidden().stream().map(Change.HiddenTable::table).filter(any -> names.isEmpty());
        return Stream.concat(tables.named(names).stream().map(CapturedTable::id), hidden)
                .toList();
    }

    Optional<String> reconcile(TableId id) {
        CapturedTable table = findFollowed(id);
        List<String> known =
                table.backfillRequests().stream().map(BackfillRequest::reason).toList();
        reconciler.reconcile(List.of(table));
        return table.backfillRequests().stream()
                .map(BackfillRequest::reason)
                .filter(reason -> !known.contains(reason))
                .findFirst();
    }

    /** Empty while the table needs a backfill, or a refusal if this is the {@code lastTry}. */
    Optional<VerifySession.OpenTable> open(TableId id, boolean lastTry) {
        CapturedTable table = findFollowed(id);
        if (!table.needsBackfill()) {
            return Optional.of(new VerifySession.OpenTable(
                    table.target(),
                    resources.source(),
                    resources.reader(table.target()),
                    resources.throttle(),
                    resources.concurrency(),
                    table.generation()));
        } else if (lastTry) {
            throw new Problem.Refusal(id + " is still being copied, for "
                    + table.backfillRequests().get(0).reason() + ". Try again when the status shows no backfill.");
        }
        return Optional.empty();
    }

    /** Whether the checkpoint has passed the caller's watermark of this run, which the first call requests. */
    boolean passedWatermark(Map<Watermarks, Long> byRun) {
        long token = byRun.computeIfAbsent(watermarks, Watermarks::nextUrgent);
        watermarks.requestIfDue();
        return watermarks.saved() >= token;
    }

    CapturedTable find(TableId id) {
        tables.requireUnhidden(id.toString());
        return tables.find(id).orElseThrow(() -> new Problem.Refusal(id + " was dropped or renamed meanwhile."));
    }

    private CapturedTable findFollowed(TableId id) {
        CapturedTable table = find(id);
        if (table.health().fault() != null) {
            throw Isolation.refusal(table);
        }
        return table;
    }

    /** The operator may suspect that others have written to these tables. */
    private List<CompletableFuture<Void>> backfill(
            List<CapturedTable> chosen, String reason, BackfillRequest.Scope scope) {
        chosen.forEach(table -> table.health().retryNow());
        reconciler.supersedeForeignRows(chosen);
        List<CompletableFuture<Void>> done = chosen.stream()
                .map(table -> table.suspended()
                        ? CompletableFuture.<Void>failedFuture(Isolation.refusal(table))
                        : table.requestBackfill(reason, scope))
                .toList();
        saveAndReport.run();
        return done;
    }
}
