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
import io.lockstep.model.RowChange;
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
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * In history mode, sees each change before the pipeline applies it: tells the writer its commit time, and adds it to
 * the audit table. Those rows share the stream's chunks, so no checkpoint passes one that is not written.
 */
public final class AuditLogWriter implements Consumer<Change> {
    private final AuditTable audit;
    private final ChunkWriter writer;
    private final ChunkWriter.TableBuffer buffer;
    private final VersionSequencer versions;
    private final Naming naming;
    private final boolean logOnly;
    private final AuditQueue doubtful;
    private final Runnable flush;
    private final Consumer<Change> pipeline;
    private final Map<TableId, TableSchema> schemas = new HashMap<>();
    private long second;

    /** {@code flush} writes the rows that the pipeline still has to refetch for earlier changes. */
    public AuditLogWriter(
            Settings settings,
            Replica replica,
            ChunkWriter writer,
            VersionSequencer versions,
            AuditQueue doubtful,
            Runnable flush,
            Consumer<Change> pipeline) {
        this.audit = new AuditTable(replica.clickHouse(), replica.dialect(), settings);
        this.writer = writer;
        this.buffer = writer.buffer(audit.target(), rows -> {});
        this.versions = versions;
        this.naming = settings.naming();
        this.logOnly = requireNonNull(settings.history()).logOnly();
        this.doubtful = doubtful;
        this.flush = flush;
        this.pipeline = pipeline;
    }

    @Override
    public void accept(Change change) {
        if (change instanceof Change.Rows rows) {
            setCommitTime(rows.transaction().committed());
            TableSchema schema = requireNonNull(schemas.get(rows.table()));
            if (rows.fullBefore() || !schema.shaping().filtered()) {
                append(IntStream.range(0, rows.changes().size())
                        .mapToObj(index -> audit.entry(schema, rows, index, true)));
            } else {
                IntStream.range(0, rows.changes().size()).forEach(index -> appendFiltered(schema, rows, index));
            }
        } else if (change instanceof Change.RequestRefetch refetch && refetch.cause() != null) {
            Transaction cause = refetch.cause();
            setCommitTime(cause.committed());
            TableSchema schema = requireNonNull(schemas.get(refetch.table()));
            if (!schema.shaping().filtered()) {
                append(refetch.keys().stream().map(key -> audit.entry(schema, key, cause, true)));
            } else {
                refetch.keys()
                        .forEach(key ->
                                appendIfPassed(schema, key, null, shown -> audit.entry(schema, key, cause, shown)));
            }
        } else if (change instanceof Change.Barrier barrier) {
            barrier.changes().forEach(this::follow);
            append(barrier.changes().stream()
                    .map(SchemaFollower::subject)
                    .distinct()
                    .map(table -> audit.entry(table, barrier)));
        } else if (change instanceof Change.TableList list) {
            list.tables().forEach(this::track);
        }
        (logOnly ? withoutTables(change) : Optional.of(change)).ifPresent(pipeline);
    }

    private void setCommitTime(Instant committed) {
        if (committed.getEpochSecond() != second) {
            flush.run();
            second = committed.getEpochSecond();
            writer.setCommitSecond(second);
        }
    }

    /** For a change whose old row is only a key, and so may be one that does not pass. */
    private void appendFiltered(TableSchema schema, Change.Rows rows, int index) {
        int[] key = schema.indexes(schema.key());
        RowChange change = rows.changes().get(index);
        Change.Rows one = new Change.Rows(
                rows.table(), rows.transaction(), rows.ordinal() + index, List.of(change), false, false);
        Function<Boolean, Row> entry = shown -> audit.entry(schema, one, 0, shown);
        if (change instanceof RowChange.Delete delete) {
            appendIfPassed(schema, delete.before().project(key), null, entry);
        } else if (change instanceof RowChange.Update update && !update.before().agrees(update.after(), key)) {
            appendIfPassed(schema, update.before().project(key), update.after(), entry);
        } else {
            append(Stream.of(entry.apply(true)));
        }
    }

    /**
     * @param after a new row that passes, for which there is an entry in any case
     * @param entry is told whether it may show the key
     */
    private void appendIfPassed(TableSchema schema, Row key, @Nullable Row after, Function<Boolean, Row> entry) {
        if (logOnly) {
            // There is no table to tell.
            append(Stream.of(entry.apply(false)));
            return;
        }
        doubtful.add(schema.id(), key, after == null ? 0 : after.weight(), passed -> {
            if (passed || after != null) {
                append(Stream.of(entry.apply(passed)));
            }
        });
    }

    private void append(Stream<Row> entries) {
        RowMetadata metadata = RowMetadata.unique(versions.next());
        entries.forEach(entry -> buffer.write(entry, metadata));
    }

    private void follow(SchemaChange change) {
        if (change instanceof SchemaChange.Create create) {
            track(create.schema());
        } else if (change instanceof SchemaChange.Alter alter) {
            track(alter.schema());
        } else if (change instanceof SchemaChange.Rename rename) {
            track(requireNonNull(schemas.remove(rename.from())).renamed(rename.to()));
        } else if (change instanceof SchemaChange.Drop drop) {
            schemas.remove(drop.table());
        }
    }

    private void track(TableSchema schema) {
        if (!logOnly
                && naming.replicaOf(schema.id()).equals(audit.target().table().name())) {
            throw new Problem.Halt(schema.id() + " would take the audit table's name in ClickHouse. Exclude it, or set"
                    + " replication.history.table.name to another name.");
        }
        schemas.put(schema.id(), schema);
    }

    /** What is left of a change for a pipeline that only keeps the position. */
    private static Optional<Change> withoutTables(Change change) {
        if (change instanceof Change.TableList list) {
            return Optional.of(
                    new Change.TableList(List.of(), list.position(), list.sourceState(), list.gap(), list.fork()));
        } else if (change instanceof Change.Barrier barrier) {
            return Optional.of(new Change.Commit(barrier.position(), barrier.sourceState()));
        }
        return Optional.of(change).filter(any -> any instanceof Change.Commit || any instanceof Change.Watermark);
    }
}
