package io.lockstep.engine;

import io.lockstep.store.Debt;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One table's debts, in the order of their payment. Only the first may have been begun. */
final class Debts {
    /** Beyond this many values, a whole copy is cheaper than saving them with every checkpoint. */
    private static final int MOST_VALUES = 20_000;

    private final List<Entry> entries = new ArrayList<>();

    private record Entry(Debt debt, Waiters paid) {
        boolean waiting() {
            return debt.progress() == null;
        }
    }

    Debts(List<Debt> saved) {
        saved.forEach(debt -> entries.add(new Entry(debt, new Waiters())));
    }

    boolean isEmpty() {
        return entries.isEmpty();
    }

    List<Debt> list() {
        return entries.isEmpty() ? List.of() : entries.stream().map(Entry::debt).toList();
    }

    Debt first() {
        return entries.get(0).debt();
    }

    /** Joins a debt that has not been begun where it can. Gives who waits for these rows to be copied. */
    Waiters add(String reason, Debt.Scope scope) {
        for (int i = 0; i < entries.size(); i++) {
            Entry entry = entries.get(i);
            Optional<Debt.Scope> union = entry.waiting() ? union(entry.debt().scope(), scope) : Optional.empty();
            if (union.isPresent()) {
                entries.set(i, new Entry(new Debt(entry.debt().reason(), union.get(), null), entry.paid()));
                return entry.paid();
            }
        }
        Entry added = new Entry(new Debt(reason, bounded(scope), null), new Waiters());
        if (added.debt().scope() instanceof Debt.Whole) {
            absorb(Entry::waiting, added);
        }
        entries.add(added);
        return added.paid();
    }

    /** Makes all of them one whole copy that has not been begun. */
    void restart(String reason) {
        Entry whole = new Entry(new Debt(reason, new Debt.Whole(), null), new Waiters());
        absorb(entry -> true, whole);
        entries.add(whole);
    }

    void progress(Debt.@Nullable Progress progress) {
        entries.set(0, new Entry(first().at(progress), entries.get(0).paid()));
    }

    /** Gives its waiters, to be answered once its removal is saved. */
    Waiters removeFirst() {
        return entries.remove(0).paid();
    }

    Waiters waiters() {
        Waiters all = new Waiters();
        entries.forEach(entry -> all.takeOver(entry.paid()));
        return all;
    }

    private void absorb(Predicate<Entry> covered, Entry whole) {
        for (Entry entry : entries.stream().filter(covered).toList()) {
            entries.remove(entry);
            whole.paid().takeOver(entry.paid());
        }
    }

    private static Optional<Debt.Scope> union(Debt.Scope waiting, Debt.Scope added) {
        if (waiting instanceof Debt.Matching first
                && added instanceof Debt.Matching second
                && first.columns().equals(second.columns())) {
            List<List<@Nullable String>> values = Stream.concat(first.values().stream(), second.values().stream())
                    .distinct()
                    .toList();
            return Optional.of(bounded(new Debt.Matching(first.columns(), values)));
        }
        return waiting instanceof Debt.Whole ? Optional.of(waiting) : Optional.empty();
    }

    private static Debt.Scope bounded(Debt.Scope scope) {
        return scope instanceof Debt.Matching matching && matching.values().size() > MOST_VALUES
                ? new Debt.Whole()
                : scope;
    }
}
