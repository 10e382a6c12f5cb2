package io.lockstep.engine.table;

import static java.util.Objects.requireNonNull;

import io.lockstep.engine.backfill.Backfill;
import io.lockstep.engine.clock.Watermarks;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.store.BackfillRequest;
import io.lockstep.store.TableState;
import io.lockstep.writer.insert.ChunkWriter;
import io.lockstep.writer.insert.TargetTable;
import io.lockstep.writer.table.ReplicaTable;
import java.time.Duration;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A replicated table while the pipeline runs. Only the pipeline's thread touches it. */
public final class CapturedTable {
    private final BackfillQueue debts;
    private TableSchema shape;
    private TableId replica;
    private @Nullable TableId shadow;
    private ReplicaTable.@Nullable Imprint seen;
    private TableState.@Nullable LastVerification verification;
    private TableState.@Nullable Overlap overlap;
    private @Nullable ReplicaTable actual;
    private @Nullable Binding binding;
    private @Nullable Backfill copy;
    private long rewrittenAt;
    private boolean rewritten;
    private boolean emptied;
    private long upheavals;
    private long readUntil;
    private long payableAt;
    private boolean urgent = true;
    private long restUntil = System.nanoTime();

    /** How rows get into the table as it was last described. */
    public record Binding(TargetTable target, ChunkWriter.TableBuffer lane) {}

    public CapturedTable(TableSchema shape, TableId replica) {
        this(new TableState(shape, replica, null, null, false, List.of(), null, 0, null));
        rewritten();
    }

    CapturedTable(TableState saved) {
        this.shape = saved.schema();
        this.replica = saved.replica();
        this.shadow = saved.shadow();
        this.seen = saved.fingerprint();
        this.verification = saved.verification();
        this.rewrittenAt = saved.rewrittenAt();
        this.overlap = saved.overlap();
        this.debts = new BackfillQueue(saved.backfills());
        this.readUntil = saved.readAhead() ? Watermarks.FIRST : 0;
    }

    TableState state(long savedMark, LongSupplier nextVersion) {
        if (rewritten) {
            rewrittenAt = nextVersion.getAsLong();
            rewritten = false;
        }
        return new TableState(
                shape, replica, shadow, seen, readAheadOf(savedMark), debts.list(), verification, rewrittenAt, overlap);
    }

    public TableId id() {
        return shape.id();
    }

    public TableSchema shape() {
        return shape;
    }

    public TableId replica() {
        return replica;
    }

    public @Nullable TableId shadow() {
        return shadow;
    }

    /** Where rows go. */
    public TableId destination() {
        return shadow == null ? replica : shadow;
    }

    public ReplicaTable.@Nullable Imprint seen() {
        return seen;
    }

    /** The destination as it is, or as the steps planned so far leave it; null until it exists. */
    public @Nullable ReplicaTable actual() {
        return actual;
    }

    public boolean bound() {
        return binding != null;
    }

    public TargetTable target() {
        return requireNonNull(binding).target();
    }

    public ChunkWriter.TableBuffer lane() {
        return requireNonNull(binding).lane();
    }

    public void bind(Binding newBinding) {
        binding = newBinding;
    }

    public void reshape(TableSchema newShape) {
        shape = newShape;
        binding = null;
    }

    public void move(TableId source, TableId newReplica) {
        reshape(shape.renamed(source));
        replica = newReplica;
        actual = actual == null ? null : actual.named(destination());
    }

    /** Notes what the destination is, or is about to be. A name other than the replica's makes it a shadow. */
    public void expect(ReplicaTable table, ReplicaTable.Imprint imprint) {
        shadow = table.name().equals(replica) ? null : table.name();
        actual = table;
        seen = imprint;
        binding = null;
    }

    /** The destination is gone. */
    public void lose() {
        shadow = null;
        actual = null;
        seen = null;
        binding = null;
    }

    /** Whether it may hold rows that were read from the source after this mark. */
    public boolean readAheadOf(long mark) {
        return readUntil > mark;
    }

    public void readUntil(long mark) {
        readUntil = mark;
    }

    TableState.@Nullable LastVerification verification() {
        return verification;
    }

    public void verified(TableState.LastVerification result) {
        verification = result;
    }

    /** Rises whenever a copy would have to stop, as for any DDL. Such changes may leave no trace in the rows. */
    public long upheavals() {
        return upheavals;
    }

    /** It changes in a way that its rows' versions do not show. Should the source lose this moment, it is copied whole. */
    public void rewritten() {
        rewritten = true;
    }

    /** Its tombstones up to this version are gone, and can no longer show which deletes the source has lost. */
    public void erased(long version) {
        rewrittenAt = Math.max(rewrittenAt, version);
    }

    public boolean rewrittenAfter(long version) {
        return rewritten || rewrittenAt > version;
    }

    /** Lockstep itself is about to remove its rows. */
    public void emptied() {
        emptied = true;
    }

    /** Whether that was said since the last call. */
    public boolean takeEmptied() {
        boolean was = emptied;
        emptied = false;
        return was;
    }

    public TableState.Overlap overlap() {
        return overlap == null ? new TableState.Overlap(0, List.of()) : overlap;
    }

    public void overlap(long copy, List<String> unfilled) {
        overlap = copy == 0 && unfilled.isEmpty() ? null : new TableState.Overlap(copy, unfilled);
    }

    /** Old rows may not have the source's values in these columns, until the next copy has ended. */
    public void unfill(List<String> columns) {
        overlap(
                overlap().copy(),
                Stream.concat(overlap().unfilled().stream(), columns.stream())
                        .distinct()
                        .toList());
    }

    public BackfillQueue debts() {
        return debts;
    }

    /** Owes rows as soon as the saved position has passed this moment. */
    public BackfillWaiters owe(String reason, BackfillRequest.Scope scope) {
        urgent = true;
        payableAt = 0;
        return debts.add(reason, shape.keyless() ? new BackfillRequest.Whole() : scope);
    }

    /**
     * Owes rows for a cause in the stream that may recur without end, so whole copies rest in between. A debt that is
     * waiting already need not wait longer: a replay would raise this one again.
     */
    public void oweRecurring(String reason, BackfillRequest.Scope scope) {
        if (debts.isEmpty()) {
            payableAt = 0;
        }
        debts.add(reason, shape.keyless() ? new BackfillRequest.Whole() : scope);
    }

    /** Owes every row, and discards what a copy has done so far. */
    public void recopy(String reason) {
        stopCopy();
        urgent = true;
        payableAt = 0;
        debts.restart(reason);
    }

    /** Whether the first debt may be begun: no event older than its cause can be delivered again. */
    public boolean payable(Watermarks marks) {
        if (payableAt == 0) {
            payableAt = marks.soon();
        }
        boolean rests =
                !urgent && debts.first().scope() instanceof BackfillRequest.Whole && System.nanoTime() - restUntil < 0;
        return marks.saved() >= payableAt && !rests;
    }

    /** The next payment waits for a new mark, and unless it is urgent, also for this long. */
    public void rest(Duration duration) {
        payableAt = 0;
        restUntil = System.nanoTime() + duration.toNanos();
    }

    public @Nullable Backfill copy() {
        return copy;
    }

    public void begin(Backfill begun) {
        copy = begun;
        urgent = debts.list().size() > 1 && urgent;
    }

    /** Whether rows that were read earlier may still be on their way to ClickHouse. */
    public boolean loading() {
        return copy != null && copy.loading();
    }

    /** Returns once the copy writes no more. A keyed one keeps its progress. */
    public void stopCopy() {
        upheavals++;
        if (copy != null) {
            copy.cancel();
            debts.progress(shape.keyless() ? null : copy.progress());
            copy = null;
            urgent = true;
            payableAt = 0;
        }
    }

    /** Ends the first debt; see {@link BackfillQueue#removeFirst}. */
    public BackfillWaiters endCopy() {
        requireNonNull(copy).cancel();
        copy = null;
        rewritten();
        return debts.removeFirst();
    }
}
