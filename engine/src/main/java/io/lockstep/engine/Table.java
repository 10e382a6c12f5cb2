package io.lockstep.engine;

import static java.util.Objects.requireNonNull;

import io.lockstep.model.TableId;
import io.lockstep.model.TableShape;
import io.lockstep.store.Debt;
import io.lockstep.store.TableState;
import io.lockstep.writer.ChunkWriter;
import io.lockstep.writer.ReplicaTable;
import io.lockstep.writer.Target;
import java.time.Duration;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A replicated table while the pipeline runs. Only the pipeline's thread touches it. */
final class Table {
    private final Debts debts;
    private TableShape shape;
    private TableId replica;
    private @Nullable TableId shadow;
    private ReplicaTable.@Nullable Imprint seen;
    private TableState.@Nullable Verification verification;
    private TableState.@Nullable Overlap overlap;
    private @Nullable ReplicaTable actual;
    private @Nullable Binding binding;
    private @Nullable Copy copy;
    private long rewrittenAt;
    private boolean rewritten;
    private boolean emptied;
    private long upheavals;
    private long readUntil;
    private long payableAt;
    private boolean urgent = true;
    private long restUntil = System.nanoTime();

    /** How rows get into the table as it was last described. */
    record Binding(Target target, ChunkWriter.Lane lane) {}

    Table(TableShape shape, TableId replica) {
        this(new TableState(shape, replica, null, null, false, List.of(), null, 0, null));
        rewritten();
    }

    Table(TableState saved) {
        this.shape = saved.shape();
        this.replica = saved.replica();
        this.shadow = saved.shadow();
        this.seen = saved.seen();
        this.verification = saved.verification();
        this.rewrittenAt = saved.rewrittenAt();
        this.overlap = saved.overlap();
        this.debts = new Debts(saved.debts());
        this.readUntil = saved.readAhead() ? Marks.FIRST : 0;
    }

    TableState state(long savedMark, LongSupplier nextVersion) {
        if (rewritten) {
            rewrittenAt = nextVersion.getAsLong();
            rewritten = false;
        }
        return new TableState(
                shape, replica, shadow, seen, readAheadOf(savedMark), debts.list(), verification, rewrittenAt, overlap);
    }

    TableId id() {
        return shape.id();
    }

    TableShape shape() {
        return shape;
    }

    TableId replica() {
        return replica;
    }

    @Nullable
    TableId shadow() {
        return shadow;
    }

    /** Where rows go. */
    TableId destination() {
        return shadow == null ? replica : shadow;
    }

    ReplicaTable.@Nullable Imprint seen() {
        return seen;
    }

    /** The destination as it is, or as the steps planned so far leave it; null until it exists. */
    @Nullable
    ReplicaTable actual() {
        return actual;
    }

    boolean bound() {
        return binding != null;
    }

    Target target() {
        return requireNonNull(binding).target();
    }

    ChunkWriter.Lane lane() {
        return requireNonNull(binding).lane();
    }

    void bind(Binding newBinding) {
        binding = newBinding;
    }

    void reshape(TableShape newShape) {
        shape = newShape;
        binding = null;
    }

    void move(TableId source, TableId newReplica) {
        reshape(shape.renamed(source));
        replica = newReplica;
        actual = actual == null ? null : actual.named(destination());
    }

    /** Notes what the destination is, or is about to be. A name other than the replica's makes it a shadow. */
    void expect(ReplicaTable table, ReplicaTable.Imprint imprint) {
        shadow = table.name().equals(replica) ? null : table.name();
        actual = table;
        seen = imprint;
        binding = null;
    }

    /** The destination is gone. */
    void lose() {
        shadow = null;
        actual = null;
        seen = null;
        binding = null;
    }

    /** Whether it may hold rows that were read from the source after this mark. */
    boolean readAheadOf(long mark) {
        return readUntil > mark;
    }

    void readUntil(long mark) {
        readUntil = mark;
    }

    TableState.@Nullable Verification verification() {
        return verification;
    }

    void verified(TableState.Verification result) {
        verification = result;
    }

    /** Rises whenever a copy would have to stop, as for any DDL. Such changes may leave no trace in the rows. */
    long upheavals() {
        return upheavals;
    }

    /** It changes in a way that its rows' versions do not show. Should the source lose this moment, it is copied whole. */
    void rewritten() {
        rewritten = true;
    }

    /** Its tombstones up to this version are gone, and can no longer show which deletes the source has lost. */
    void erased(long version) {
        rewrittenAt = Math.max(rewrittenAt, version);
    }

    boolean rewrittenAfter(long version) {
        return rewritten || rewrittenAt > version;
    }

    /** Lockstep itself is about to remove its rows. */
    void emptied() {
        emptied = true;
    }

    /** Whether that was said since the last call. */
    boolean takeEmptied() {
        boolean was = emptied;
        emptied = false;
        return was;
    }

    TableState.Overlap overlap() {
        return overlap == null ? new TableState.Overlap(0, List.of()) : overlap;
    }

    void overlap(long copy, List<String> unfilled) {
        overlap = copy == 0 && unfilled.isEmpty() ? null : new TableState.Overlap(copy, unfilled);
    }

    /** Old rows may not have the source's values in these columns, until the next copy has ended. */
    void unfill(List<String> columns) {
        overlap(
                overlap().copy(),
                Stream.concat(overlap().unfilled().stream(), columns.stream())
                        .distinct()
                        .toList());
    }

    Debts debts() {
        return debts;
    }

    /** Owes rows as soon as the saved position has passed this moment. */
    Waiters owe(String reason, Debt.Scope scope) {
        urgent = true;
        payableAt = 0;
        return debts.add(reason, shape.keyless() ? new Debt.Whole() : scope);
    }

    /**
     * Owes rows for a cause in the stream that may recur without end, so whole copies rest in between. A debt that is
     * waiting already need not wait longer: a replay would raise this one again.
     */
    void oweRecurring(String reason, Debt.Scope scope) {
        if (debts.isEmpty()) {
            payableAt = 0;
        }
        debts.add(reason, shape.keyless() ? new Debt.Whole() : scope);
    }

    /** Owes every row, and discards what a copy has done so far. */
    void recopy(String reason) {
        stopCopy();
        urgent = true;
        payableAt = 0;
        debts.restart(reason);
    }

    /** Whether the first debt may be begun: no event older than its cause can be delivered again. */
    boolean payable(Marks marks) {
        if (payableAt == 0) {
            payableAt = marks.soon();
        }
        boolean rests = !urgent && debts.first().scope() instanceof Debt.Whole && System.nanoTime() - restUntil < 0;
        return marks.saved() >= payableAt && !rests;
    }

    /** The next payment waits for a new mark, and unless it is urgent, also for this long. */
    void rest(Duration duration) {
        payableAt = 0;
        restUntil = System.nanoTime() + duration.toNanos();
    }

    @Nullable
    Copy copy() {
        return copy;
    }

    void begin(Copy begun) {
        copy = begun;
        urgent = debts.list().size() > 1 && urgent;
    }

    /** Whether rows that were read earlier may still be on their way to ClickHouse. */
    boolean loading() {
        return copy != null && copy.loading();
    }

    /** Returns once the copy writes no more. A keyed one keeps its progress. */
    void stopCopy() {
        upheavals++;
        if (copy != null) {
            copy.cancel();
            debts.progress(shape.keyless() ? null : copy.progress());
            copy = null;
            urgent = true;
            payableAt = 0;
        }
    }

    /** Ends the first debt; see {@link Debts#removeFirst}. */
    Waiters endCopy() {
        requireNonNull(copy).cancel();
        copy = null;
        rewritten();
        return debts.removeFirst();
    }
}
