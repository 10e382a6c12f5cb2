package io.lockstep.engine.table;

import io.lockstep.store.BackfillRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One table's debts, in the order of their payment. Only the first may have been begun. */
public final class BackfillQueue {
    /** Beyond this many values, a whole copy is cheaper than saving them with every checkpoint. */
    private static final int MOST_VALUES = 20_000;

    private final List<QueuedRequest> entries = new ArrayList<>();

    private record QueuedRequest(BackfillRequest debt, BackfillWaiters paid) {
        boolean waiting() {
            return debt.progress() == null;
        }
    }

    public BackfillQueue(List<BackfillRequest> saved) {
        saved.forEach(debt -> entries.add(new QueuedRequest(debt, new BackfillWaiters())));
    }

    public boolean isEmpty() {
        return entries.isEmpty();
    }

    public List<BackfillRequest> list() {
        return entries.isEmpty()
                ? List.of()
                : entries.stream().map(QueuedRequest::debt).toList();
    }

    public BackfillRequest first() {
        return entries.get(0).debt();
    }

    /** Joins a debt that has not been begun where it can. Gives who waits for these rows to be copied. */
    public BackfillWaiters add(String reason, BackfillRequest.Scope scope) {
        for (int i = 0; i < entries.size(); i++) {
            QueuedRequest entry = entries.get(i);
            Optional<BackfillRequest.Scope> union =
                    entry.waiting() ? union(entry.debt().scope(), scope) : Optional.empty();
            if (union.isPresent()) {
                entries.set(
                        i,
                        new QueuedRequest(new BackfillRequest(entry.debt().reason(), union.get(), null), entry.paid()));
                return entry.paid();
            }
        }
        QueuedRequest added =
                new QueuedRequest(new BackfillRequest(reason, bounded(scope), null), new BackfillWaiters());
        if (added.debt().scope() instanceof BackfillRequest.Whole) {
            absorb(QueuedRequest::waiting, added);
        }
        entries.add(added);
        return added.paid();
    }

    /** Makes all of them one whole copy that has not been begun. */
    public void restart(String reason) {
        QueuedRequest whole = new QueuedRequest(
                new BackfillRequest(reason, new BackfillRequest.Whole(), null), new BackfillWaiters());
        absorb(entry -> true, whole);
        entries.add(whole);
    }

    public void progress(BackfillRequest.@Nullable Progress progress) {
        entries.set(0, new QueuedRequest(first().at(progress), entries.get(0).paid()));
    }

    /** Gives its waiters, to be answered once its removal is saved. */
    public BackfillWaiters removeFirst() {
        return entries.remove(0).paid();
    }

    public BackfillWaiters waiters() {
        BackfillWaiters all = new BackfillWaiters();
        entries.forEach(entry -> all.takeOver(entry.paid()));
        return all;
    }

    private void absorb(Predicate<QueuedRequest> covered, QueuedRequest whole) {
        for (QueuedRequest entry : entries.stream().filter(covered).toList()) {
            entries.remove(entry);
            whole.paid().takeOver(entry.paid());
        }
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
