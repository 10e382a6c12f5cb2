package io.lockstep.engine.table;

import io.lockstep.engine.status.Status;
import io.lockstep.store.BackfillRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One table's backfill requests, in the order in which they run. Only the first may have begun. */
final class BackfillQueue {
    /** Beyond this many values, a whole copy is cheaper than saving them with every checkpoint. */
    private static final int MOST_VALUES = 20_000;

    private final List<QueuedRequest> queue = new ArrayList<>();

    private record QueuedRequest(BackfillRequest request, List<CompletableFuture<Void>> waiters) {
        boolean notBegun() {
            return request.progress() == null;
        }
    }

    BackfillQueue(List<BackfillRequest> saved) {
        saved.forEach(request -> queue.add(new QueuedRequest(request, new ArrayList<>())));
    }

    boolean isEmpty() {
        return queue.isEmpty();
    }

    List<BackfillRequest> list() {
        return queue.isEmpty()
                ? List.of()
                : queue.stream().map(QueuedRequest::request).toList();
    }

    /** For the saved state of a filtered table, where a value may be that of a row which does not pass. */
    List<BackfillRequest> withoutValues() {
        BackfillQueue saved = new BackfillQueue(List.of());
        queue.stream()
                .filter(queued -> !(queued.request().scope() instanceof BackfillRequest.Matching))
                .forEach(queued -> saved.queue.add(queued));
        list().stream()
                .filter(request -> request.scope() instanceof BackfillRequest.Matching)
                .forEach(request -> saved.add(request.reason(), new BackfillRequest.Whole()));
        return saved.list();
    }

    List<Status.BackfillStatus> status(@Nullable RunningBackfill running) {
        List<Status.BackfillStatus> pending = new ArrayList<>();
        for (BackfillRequest request : list()) {
            long done = request.progress() == null ? 0 : request.progress().rows();
            Status.BackfillStatus waiting = new Status.BackfillStatus(request.reason(), false, done, 0);
            pending.add(pending.isEmpty() && running != null ? running.status() : waiting);
        }
        return pending;
    }

    BackfillRequest first() {
        return queue.get(0).request();
    }

    /** Adds a request for a table of this mode, which may allow only whole copies. */
    List<CompletableFuture<Void>> add(String reason, BackfillRequest.Scope scope, WriteMode mode) {
        return add(reason, mode.copiesInParts() ? scope : new BackfillRequest.Whole());
    }

    /** Merges it into a request that has not begun, if it can. Returns the waiters of the request that covers it. */
    List<CompletableFuture<Void>> add(String reason, BackfillRequest.Scope scope) {
        for (int i = 0; i < queue.size(); i++) {
            QueuedRequest queued = queue.get(i);
            Optional<BackfillRequest.Scope> union =
                    queued.notBegun() ? union(queued.request().scope(), scope) : Optional.empty();
            if (union.isPresent()) {
                queue.set(
                        i,
                        new QueuedRequest(
                                new BackfillRequest(queued.request().reason(), union.get(), null), queued.waiters()));
                return queued.waiters();
            }
        }
        BackfillRequest added = new BackfillRequest(reason, bounded(scope), null);
        return replace(queued -> added.scope() instanceof BackfillRequest.Whole && queued.notBegun(), added);
    }

    /** Replaces all requests by one for the whole table that has not begun. */
    void restart(String reason) {
        replace(queued -> true, new BackfillRequest(reason, new BackfillRequest.Whole(), null));
    }

    void progress(BackfillRequest.@Nullable Progress progress) {
        queue.set(0, new QueuedRequest(first().at(progress), queue.get(0).waiters()));
    }

    void widen(BackfillRequest.Scope scope) {
        queue.set(
                0,
                new QueuedRequest(
                        new BackfillRequest(first().reason(), scope, first().progress()),
                        queue.get(0).waiters()));
    }

    /** Returns its waiters. */
    List<CompletableFuture<Void>> removeFirst() {
        return queue.remove(0).waiters();
    }

    Stream<CompletableFuture<Void>> waiters() {
        return queue.stream().flatMap(queued -> queued.waiters().stream());
    }

    private List<CompletableFuture<Void>> replace(Predicate<QueuedRequest> covered, BackfillRequest request) {
        List<CompletableFuture<Void>> waiters = new ArrayList<>();
        queue.stream().filter(covered).forEach(queued -> waiters.addAll(queued.waiters()));
        queue.removeIf(covered);
        queue.add(new QueuedRequest(request, waiters));
        return waiters;
    }

    private static Optional<BackfillRequest.Scope> union(BackfillRequest.Scope waiting, BackfillRequest.Scope added) {
        if (waiting instanceof BackfillRequest.Matching first
                && added instanceof BackfillRequest.Matching second
                && first.columns().equals(second.columns())) {
            List<List<@Nullable String>> values = Stream.concat(first.values().stream(), second.values().stream())
                    .distinct()
                    .toList();
            return Optional.of(bounded(new BackfillRequest.Matching(first.columns(), values)));
        }
        return waiting instanceof BackfillRequest.Whole ? Optional.of(waiting) : Optional.empty();
    }

    private static BackfillRequest.Scope bounded(BackfillRequest.Scope scope) {
        return scope instanceof BackfillRequest.Matching matching
                        && matching.values().size() > MOST_VALUES
                ? new BackfillRequest.Whole()
                : scope;
    }
}
