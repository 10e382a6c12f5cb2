package io.lockstep.engine.table;

import static java.util.Objects.requireNonNull;

import io.lockstep.engine.clock.Watermarks;
import io.lockstep.engine.status.Status;
import io.lockstep.model.Change;
import io.lockstep.model.Row;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.model.source.Snapshot;
import io.lockstep.store.BackfillRequest;
import io.lockstep.store.TableState;
import io.lockstep.writer.insert.ChunkWriter;
import io.lockstep.writer.insert.TargetTable;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.table.RowMetadata;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A replicated table during a run: its schema, where its rows go, and its backfills. For the pipeline's thread only. */
public final class CapturedTable {
    private static final Logger LOG = LoggerFactory.getLogger(CapturedTable.class);

    private final BackfillQueue backfills;
    private final BackfillPacing pacing = new BackfillPacing();
    private final TableHealth health;
    private final ColumnIds columnIds = new ColumnIds();
    private TableSchema schema;
    private WriteMode mode;
    private TableId replica;
    private @Nullable LiveTable live;
    private @Nullable TableId shadow;
    private ReplicaTable.@Nullable Fingerprint fingerprint;
    private TableState.@Nullable Overlap overlap;
    private @Nullable ReplicaTable actual;
    private @Nullable Binding binding;
    private @Nullable RunningBackfill running;
    private long rewrittenAt;
    private boolean rewritten;
    private boolean emptied;

    private long generation;
    private long readUntil;
    /** How rows get into the destination as it was last described. */
    private record Binding(TargetTable target, ChunkWriter.TableBuffer buffer) {}

    CapturedTable(TableState saved, WriteMode mode) {
        this.schema = saved.schema();
        this.mode = mode;
        columnIds.renew(schema);
        this.replica = saved.replica();
        this.shadow = saved.shadow();
        this.live = shadow == null ? null : new LiveTable(schema, saved.rebuild(), true);
        this.fingerprint = saved.fingerprint();
        this.rewrittenAt = saved.rewrittenAt();
        this.overlap = saved.overlap();
        this.backfills = new BackfillQueue(saved.backfills());
        this.health = new TableHealth(saved.health(), saved.verification());
        this.readUntil = saved.readAhead() ? Watermarks.FIRST : 0;
    }

    /** @param wholeSuffices whether a backfill of the whole table does all that one of some rows does */
    TableState state(long saved, LongSupplier version, boolean wholeSuffices, List<TableState.FormerName> former) {
        if (rewritten) {
            rewrittenAt = version.getAsLong();
            rewritten = false;
        }
        return new TableState(
                schema,
                replica,
                shadow,
                fingerprint,
                readAheadOf(saved),
                schema.shaping().filtered() && wholeSuffices ? backfills.withoutValues() : backfills.list(),
                health.verification(),
                rewrittenAt,
                overlap,
                shadow == null ? null : live().state(),
                health.state(needsBackfill()),
                former);
    }

    Status.TableStatus status() {
        List<Status.BackfillStatus> pending = backfills.status(running);
        return new Status.TableStatus(
                id(),
                replica,
                schema.names(),
                Status.Activity.NONE,
                pending,
                health.verified(),
                health.fault(),
                health.completeAt());
    }

    public TableId id() {
        return schema.id();
    }

    public TableSchema schema() {
        return schema;
    }

    public TableHealth health() {
        return health;
    }

    /** Whether it is set aside and its changes are dropped. It may be unbound then. */
    public boolean suspended() {
        return health.suspended();
    }

    /** It is about to take changes again, and a backfill makes up for those that were dropped. */
    public void resume() {
        health.resume();
        recopy(Isolation.REASON);
    }

    public WriteMode mode() {
        return mode;
    }

    public TableId replica() {
        return replica;
    }

    public @Nullable TableId shadow() {
        return shadow;
    }

    /** Of use while it has a shadow table. */
    public LiveTable live() {
        if (live == null) {
            live = new LiveTable(schema, null, false);
        }
        return live;
    }

    /** After an exchange that has failed. */
    public void live(LiveTable unchanged) {
        live = unchanged;
    }

    /** Where rows go: the shadow table while there is one. */
    public TableId destination() {
        return shadow == null ? replica : shadow;
    }

    /** Of the destination as Lockstep last left it; null until it exists. */
    public ReplicaTable.@Nullable Fingerprint fingerprint() {
        return fingerprint;
    }

    /** The destination as it is, or as the steps planned so far leave it; null until it exists. */
    public @Nullable ReplicaTable actual() {
        return actual;
    }

    /** Whether it takes rows. Any change to its schema or destination unbinds it. */
    public boolean bound() {
        return binding != null;
    }

    public void bind(TargetTable target, ChunkWriter.TableBuffer buffer) {
        binding = new Binding(target, buffer);
        health.followed();
    }

    public TargetTable target() {
        return requireNonNull(binding).target();
    }

    public void write(Row row, RowMetadata metadata) {
        requireNonNull(binding).buffer().write(row, metadata);
    }

    /** See {@link ColumnIds}. */
    public List<Long> columnIds() {
        return columnIds.list();
    }

    void alter(SchemaChange.Alter change, WriteMode newMode) {
        health.altered(schema);
        columnIds.follow(schema, change);
        live().follow(change);
        schema = change.schema();
        mode = newMode;
        binding = null;
    }

    void rename(TableId source, TableId newReplica) {
        health.altered(schema);
        schema = schema.renamed(source);
        columnIds.renew(schema);
        binding = null;
        replica = newReplica;
        actual = actual == null ? null : actual.named(destination());
    }

    /** Records what the destination is or is about to be; null if it is gone. Under another name it is a shadow. */
    public void expect(@Nullable ReplicaTable table, ReplicaTable.@Nullable Fingerprint itsFingerprint) {
        shadow = table == null || table.name().equals(replica) ? null : table.name();
        live = table != null && shadow == null ? null : live;
        actual = table;
        fingerprint = itsFingerprint;
        binding = null;
    }

    /** Whether it may hold rows that were read from the source after this watermark. */
    public boolean readAheadOf(long watermark) {
        return readUntil > watermark;
    }

    public void readUntil(long watermark) {
        readUntil = watermark;
    }

    /** Rises whenever a backfill would have to stop, as for any DDL. Such changes may leave no trace in the rows. */
    public long generation() {
        return generation;
    }

    /** It changes in a way that its rows' versions do not show. Should the source lose this moment, it is copied whole. */
    public void markRewritten() {
        rewritten = true;
    }

    /** Its tombstones up to this version are gone, and can no longer show which deletes the source has lost. */
    public void markErased(long version) {
        rewrittenAt = Math.max(rewrittenAt, version);
    }

    public boolean rewrittenAfter(long version) {
        return rewritten || rewrittenAt > version;
    }

    /** Lockstep itself is about to remove its rows, so their loss is no sign of a restore. */
    public void markEmptied() {
        emptied = true;
    }

    /** Whether it was marked as emptied since the last call. */
    public boolean takeEmptied() {
        boolean marked = emptied;
        emptied = false;
        return marked;
    }

    public TableState.Overlap overlap() {
        return overlap == null ? new TableState.Overlap(0, List.of()) : overlap;
    }

    public void overlap(long copy, List<String> unfilled) {
        overlap = copy == 0 && unfilled.isEmpty() ? null : new TableState.Overlap(copy, unfilled);
    }

    /** Where old rows outlast a backfill, they may lack the source's values in these columns until it has ended. */
    public void markUnfilled(List<String> columns) {
        if (mode == WriteMode.KEYLESS_KEEPING_ROWS) {
            Stream<String> all = Stream.concat(overlap().unfilled().stream(), columns.stream());
            overlap(overlap().copy(), all.distinct().toList());
        }
    }

    public boolean needsBackfill() {
        return !backfills.isEmpty();
    }

    /** In the order in which they run. */
    public List<BackfillRequest> backfillRequests() {
        return backfills.list();
    }

    /** It begins as soon as the checkpoint has passed this moment. The result completes once its end is saved. */
    public CompletableFuture<Void> requestBackfill(String reason, BackfillRequest.Scope scope) {
        pacing.expedite();
        CompletableFuture<Void> done = new CompletableFuture<>();
        backfills.add(reason, scope, mode).add(done);
        return done;
    }

    /**
     * For a cause in the stream that may recur without end, so whole copies rest in between. A request that is waiting
     * already need not wait longer: a replay would raise this one again.
     */
    public void requestRecurringBackfill(String reason, BackfillRequest.Scope scope) {
        if (shadow != null) {
            live().markIncomplete();
        }
        if (backfills.isEmpty()) {
            pacing.awaitNewWatermark();
        }
        backfills.add(reason, scope, mode);
    }

    /** Requests a backfill of every row, and discards what one has done so far. */
    public void recopy(String reason) {
        if (needsBackfill()) {
            live().markIncomplete();
        }
        stopBackfill();
        pacing.expedite();
        backfills.restart(reason);
    }

    /** The same, where the source's log may not be the one that the rows came from. */
    public void recopyAfterFork(String reason) {
        health.idsMayRecur(schema.keyless());
        recopy(reason);
    }

    /** Whether the first request may begin: no event older than its cause can be delivered again. */
    public boolean mayStartBackfill(Watermarks watermarks) {
        boolean whole = backfills.first().scope() instanceof BackfillRequest.Whole;
        return pacing.allows(watermarks, whole) && !suspended() && health.retryDue();
    }

    /** The next backfill waits for a new watermark, and unless it is urgent, also for this long. */
    public void delayNextBackfill(Duration rest) {
        pacing.delay(rest);
    }

    public void startBackfill(RunningBackfill backfill) {
        running = backfill;
        if (shadow != null) {
            live().copiedAt(backfill.progress().version());
        }
        pacing.started(backfills.list().size() > 1);
    }

    public boolean backfillRunning() {
        return running != null;
    }

    /** See {@link RunningBackfill#hasStaged}. */
    public boolean hasStaged(Row key) {
        return running != null && running.hasStaged(key);
    }

    /** Of the first request, for the next checkpoint. With null it starts over. */
    public void backfillProgress(BackfillRequest.@Nullable Progress progress) {
        backfills.progress(progress);
    }

    /** The first request is about to begin, and takes this scope, which includes its own. */
    public void widenBackfill(BackfillRequest.Scope scope) {
        backfills.widen(scope);
    }

    /** Whether rows that a backfill read earlier may still be on their way to ClickHouse. */
    public boolean loading() {
        return running != null && running.loading();
    }

    public void awaitLoaded() {
        if (running != null) {
            running.awaitLoaded();
        }
    }

    /** See {@link RunningBackfill#holds}. */
    public Snapshot.Holds snapshotHolds(Change.Rows changes) {
        return running == null ? Snapshot.Holds.NO : running.holds(changes);
    }

    /** Returns once the backfill writes no more. It stays requested, and keeps its progress if it can resume. */
    public void stopBackfill() {
        generation++;
        if (running != null) {
            running.cancel();
            backfills.progress(mode.copiesInParts() ? running.progress() : null);
            running = null;
            pacing.expedite();
        }
    }

    /** Removes the running backfill with its request, and returns those who wait for it. */
    public List<CompletableFuture<Void>> endBackfill() {
        requireNonNull(running).cancel();
        running = null;
        markRewritten();
        if (health.backfilled()) {
            LOG.info("{} has caught up, and is no longer set aside", id());
        }
        return backfills.removeFirst();
    }

    /** Those who wait for any of its backfills. */
    public Stream<CompletableFuture<Void>> waiters() {
        return backfills.waiters();
    }
}
