package io.lockstep.engine.backfill;

import io.lockstep.engine.compare.KeyList;
import io.lockstep.engine.compare.KeyedComparison;
import io.lockstep.engine.compare.RowHasher;
import io.lockstep.engine.task.Batches;
import io.lockstep.model.Row;
import io.lockstep.model.TableSchema;
import io.lockstep.model.source.TableReader;
import io.lockstep.writer.insert.StagedRows;
import io.lockstep.writer.rows.ReplicaReader;
import io.lockstep.writer.rows.ReplicaRows;
import io.lockstep.writer.table.RowMetadata;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** What one read of a keyed backfill found to differ: the rows to write, and the keys whose old rows must go. */
final class StagedRange implements AutoCloseable {
    private static final RowHasher HASHES = new RowHasher(0);

    private final Backfill backfill;
    private final ReplicaReader replica;
    private final int[] columns;
    private final RowMetadata metadata;
    private final StagedRows rows;
    private final KeyList stale = new KeyList();
    /** The hashes of a filtered table's staged keys. Those of a finished read are sorted when they are first needed. */
    private final LongStream.@Nullable Builder stagedKeys;

    private final int[] key;
    private volatile long[] finishedKeys = {};
    private boolean sorted;
    private long unchanged;
    private long accounted;

    /** @param hashed the columns that its comparison goes by */
    StagedRange(Backfill backfill, ReplicaReader replica, List<String> hashed) {
        this.backfill = backfill;
        this.replica = replica;
        this.columns = backfill.target.schema().indexes(hashed);
        this.metadata = RowMetadata.live(backfill.start.version());
        this.rows = new StagedRows(backfill.target);
        TableSchema schema = backfill.target.schema();
        this.key = schema.indexes(schema.key());
        this.stagedKeys = schema.shaping().filtered() ? LongStream.builder() : null;
    }

    /** Takes a row of the source. With no comparison, the replica is known to lack it. */
    void offer(Row row, @Nullable KeyedComparison comparison) {
        keep(row, comparison != null && comparison.has(replica.placed(row), columns, false));
    }

    /**
     * Offers the source's rows of the keys that the comparison has and the ranges did not show.
     *
     * @param throttled runs a read, and gives it what to run for each row
     */
    void refetch(KeyedComparison comparison, Consumer<Consumer<Runnable>> throttled) {
        TableSchema schema = backfill.target.schema();
        TableReader source = backfill.shared.source();
        Consumer<Row> found = row -> keep(row, comparison.has(replica.placed(row), columns, true));
        if (!schema.shaping().masksAny(schema.key())) {
            Batches<Row> batches =
                    new Batches<>(keys -> throttled.accept(counted -> source.read(schema, schema.key(), keys, row -> {
                        counted.run();
                        found.accept(row);
                    })));
            comparison.unconfirmed(batches);
            batches.flush();
            return;
        }
        // Only a read of every row finds a hash, so one must do for all keys.
        AtomicBoolean any = new AtomicBoolean();
        comparison.unconfirmed(unconfirmed -> any.set(true));
        if (any.get()) {
            throttled.accept(counted -> source.readAll(schema, row -> {
                counted.run();
                if (comparison.isUnconfirmed(replica.placed(row))) {
                    found.accept(row);
                }
            }));
        }
    }

    /** Notes which of the comparison's rows must go, once the source's were all offered. */
    void conclude(KeyedComparison comparison) {
        boolean sweeps = backfill.shared.sweeps(backfill.scope);
        if (sweeps) {
            comparison.gone(stale::add);
        }
        if (sweeps || !backfill.target.keepsHistory()) {
            comparison.moved(stale::add);
        }
    }

    /** Its reads have ended, and it waits to be written. */
    synchronized void finish() {
        accounted = rows.bytes();
        backfill.shared.stagedBytes().addAndGet(accounted);
        if (stagedKeys != null) {
            finishedKeys = stagedKeys.build().toArray();
        }
    }

    /** For the pipeline's thread. */
    boolean hasStaged(Row values) {
        long[] hashes = finishedKeys;
        if (!sorted && hashes.length > 0) {
            Arrays.sort(hashes);
            sorted = true;
        }
        return Arrays.binarySearch(hashes, HASHES.of(values)) >= 0;
    }

    long rowsRead() {
        return rows.rows() + unchanged;
    }

    /**
     * @param seenAbove null unless the table feeds views, which have had the keys with a row above this version
     * @param check throws to end a long sweep
     */
    void write(@Nullable Long seenAbove, Runnable check) {
        ReplicaRows table = backfill.shared.replica();
        if (seenAbove != null) {
            rows.writeUnlessNewer(table.clickHouse(), seenAbove);
        } else {
            rows.write(table.clickHouse());
        }
        backfill.counter.add(rows.rows(), unchanged);
        Batches<Row> batches = new Batches<>(keys -> {
            table.sweep(backfill.target, replica.withStoredKeys(keys), backfill.start.sweep());
            check.run();
        });
        stale.forEach(batches);
        batches.flush();
    }

    @Override
    public synchronized void close() {
        backfill.shared.stagedBytes().addAndGet(-accounted);
        accounted = 0;
        rows.close();
        stale.close();
    }

    private void keep(Row row, boolean equal) {
        if (equal) {
            unchanged++;
        } else {
            rows.add(row, metadata);
            if (stagedKeys != null) {
                stagedKeys.add(HASHES.of(row.project(key)));
            }
        }
    }
}
