package io.lockstep.engine.stream;

import static java.util.Objects.requireNonNull;

import io.lockstep.config.Naming;
import io.lockstep.config.Settings;
import io.lockstep.engine.clock.VersionSequencer;
import io.lockstep.engine.schema.SchemaFollower;
import io.lockstep.engine.table.Replica;
import io.lockstep.model.Change;
import io.lockstep.model.Problem;
import io.lockstep.model.Row;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.model.Transaction;
import io.lockstep.writer.insert.AuditTable;
import io.lockstep.writer.insert.ChunkWriter;
import io.lockstep.writer.table.RowMetadata;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * History mode's view of the feed, before the pipeline applies a change: tells the writer when the change happened, and
 * enters it in the audit table. Its rows share the stream's chunks, so no checkpoint passes one that is not written.
 */
public final class AuditLogWriter implements Consumer<Change> {
    private final AuditTable audit;
    private final ChunkWriter writer;
    private final ChunkWriter.TableBuffer lane;
    private final VersionSequencer versions;
    private final Naming naming;
    private final boolean logOnly;
    private final Runnable settle;
    private final Consumer<Change> pipeline;
    private final Map<TableId, TableSchema> shapes = new HashMap<>();
    private long second;

    /** {@code settle} writes the rows that the pipeline still has to read for earlier changes. */
    public AuditLogWriter(
            Settings settings,
            Replica replica,
            ChunkWriter writer,
            VersionSequencer versions,
            Runnable settle,
            Consumer<Change> pipeline) {
        this.audit = new AuditTable(replica.clickHouse(), replica.dialect().server(), settings);
        this.writer = writer;
        this.lane = writer.buffer(audit.target(), rows -> {});
        this.versions = versions;
        this.naming = settings.naming();
        this.logOnly = requireNonNull(settings.history()).logOnly();
        this.settle = settle;
        this.pipeline = pipeline;
    }

    @Override
    public void accept(Change change) {
        if (change instanceof Change.Rows rows) {
            advance(rows.transaction().committed());
            TableSchema shape = requireNonNull(shapes.get(rows.table()));
            IntStream.range(0, rows.changes().size()).forEach(index -> enter(audit.entry(shape, rows, index)));
        } else if (change instanceof Change.RequestRefetch owed && owed.cause() != null) {
            Transaction cause = owed.cause();
            advance(cause.committed());
            TableSchema shape = requireNonNull(shapes.get(owed.table()));
            owed.keys().forEach(key -> enter(audit.entry(shape, key, cause)));
        } else if (change instanceof Change.Barrier barrier) {
            barrier.changes().forEach(this::follow);
            barrier.changes().stream()
                    .map(SchemaFollower::subject)
                    .distinct()
                    .forEach(table -> enter(audit.entry(table, barrier)));
        } else if (change instanceof Change.TableList inventory) {
            inventory.tables().forEach(this::know);
        }
        (logOnly ? withoutTables(change) : Optional.of(change)).ifPresent(pipeline);
    }

    private void advance(Instant committed) {
        if (committed.getEpochSecond() != second) {
            settle.run();
            second = committed.getEpochSecond();
            writer.setCommitSecond(second);
        }
    }

    private void enter(Row entry) {
        lane.write(entry, RowMetadata.live(versions.next()));
    }

    private void follow(SchemaChange change) {
        if (change instanceof SchemaChange.Create create) {
            know(create.schema());
        } else if (change instanceof SchemaChange.Alter alter) {
            know(alter.schema());
        } else if (change instanceof SchemaChange.Rename rename) {
            know(requireNonNull(shapes.remove(rename.from())).renamed(rename.to()));
        } else if (change instanceof SchemaChange.Drop drop) {
            shapes.remove(drop.table());
        }
    }

    private void know(TableSchema shape) {
        if (!logOnly
                && naming.replicaOf(shape.id()).equals(audit.target().table().name())) {
            throw new Problem.Halt(shape.id() + " would take the audit table's name in ClickHouse. Exclude it, or set"
                    + " replication.history.table.name to another name.");
        }
        shapes.put(shape.id(), shape);
    }

    /** What is left of a change for a pipeline that only keeps the position. */
    private static Optional<Change> withoutTables(Change change) {
        if (change instanceof Change.TableList inventory) {
            return Optional.of(new Change.TableList(
                    List.of(), inventory.position(), inventory.sourceState(), inventory.gap(), inventory.fork()));
        } else if (change instanceof Change.Barrier barrier) {
            return Optional.of(new Change.Commit(barrier.position(), barrier.sourceState()));
        }
        return Optional.of(change).filter(any -> any instanceof Change.Commit || any instanceof Change.Watermark);
    }
}
