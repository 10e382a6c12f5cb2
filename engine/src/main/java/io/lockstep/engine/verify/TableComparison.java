package io.lockstep.engine.verify;

import io.lockstep.engine.ComparedTables;
import io.lockstep.engine.VerifySession;
import io.lockstep.engine.backfill.RowCondition;
import io.lockstep.engine.backfill.Throttle;
import io.lockstep.engine.compare.RowHasher;
import io.lockstep.engine.task.TaskGroup;
import io.lockstep.model.Row;
import io.lockstep.model.TableSchema;
import io.lockstep.model.concurrent.Threads;
import io.lockstep.model.source.TableReader;
import io.lockstep.model.source.TableReader.KeyRange;
import io.lockstep.writer.rows.ReplicaRows.Filter;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Compares one table's rows: reads the source's key ranges in parallel, reads the replica, and rechecks the keys that
 * disagree. Where both sides order the key alike, each range is compared by itself.
 */
final class TableComparison {
    private static final long RANGE_ROWS = 125_000;
    private static final long RANGE_BYTES = 128 << 20;

    private final Context context;
    private final VerifySession.OpenTable table;
    private final TableSchema schema;
    private final RowHasher hashes = new RowHasher(ThreadLocalRandom.current().nextLong());

    /**
     * What all tables of one verification share.
     *
     * @param throttle its own, besides the one that it shares with backfills
     * @param rowsRead from both sides together
     */
    record Context(
            ComparedTables session,
            Verifier.VerifyRequest request,
            Executor readers,
            Throttle throttle,
            LongAdder rowsRead) {}

    TableComparison(Context context, VerifySession.OpenTable table) {
        this.context = context;
        this.table = table;
        this.schema = table.schema();
    }

    void ofAll(TableReportBuilder findings) {
        String where = context.request().where();
        Filter scope = where == null ? Filter.ALL : new Filter(where);
        if (where != null) {
            RowCondition.requireUnmasked(where, schema);
            // ClickHouse's refusal of the condition should not have to wait until the source has been read.
            table.replica().live(scope.and(Filter.NONE), row -> {});
        }
        Recheck recheck = new Recheck(this, context, hashes, findings);
        Scan scan = new Scan(scope, findings);
        if (table.replica().sharesRanges()) {
            scan.rangeByRange(recheck);
        } else {
            scan.asAWhole(recheck);
        }
        recheck.flush();
    }

    void ofKeys(List<Row> keys, TableReportBuilder findings) {
        Recheck recheck = new Recheck(this, context, hashes, findings);
        keys.forEach(key ->
                recheck.accept(new HashBuckets.Suspect(hashes.of(table.replica().expectedKey(key)), key)));
        recheck.flush();
    }

    VerifySession.OpenTable table() {
        return table;
    }

    /** Whether the replica is meant to keep rows that the source no longer has. */
    boolean keepsExtras() {
        return context.session().settings().policies().keepsRows();
    }

    /** Reads from the source at the throttles' rate. A read is also given what to run for a row that it passes over. */
    void throttled(BiConsumer<Runnable, Consumer<Row>> read, Consumer<Row> rows) {
        Runnable check = () -> {
            if (Thread.currentThread().isInterrupted()) {
                throw Threads.cancelled();
            }
        };
        Throttle.run(
                List.of(table.throttle(), context.throttle()),
                schema.keyless(),
                check,
                counted -> read.accept(counted, row -> {
                    counted.run();
                    rows.accept(row);
                }));
    }

    private final class Scan {
        private final Filter scope;
        private final TableReportBuilder findings;
        private final TableReader.Size size = table.source().estimate(schema);
        private final TaskGroup job = new TaskGroup(context.readers());

        Scan(Filter scope, TableReportBuilder findings) {
            this.scope = scope;
            this.findings = findings;
        }

        /** A range's two reads are so close together that waiting for the stream between them spares few rechecks. */
        void rangeByRange(Recheck recheck) {
            submitRanges(null, range -> {
                try (HashBuckets buckets = HashBuckets.ofRange(schema.columns(schema.key()))) {
                    readSource(range, buckets);
                    readReplica(table.replica().within(range), buckets);
                    buckets.unequal(!keepsExtras(), recheck);
                }
            });
            finish();
            context.session().catchUpAfterScan(table);
        }

        void asAWhole(Recheck recheck) {
            try (HashBuckets buckets = HashBuckets.ofTable(schema.columns(schema.key()))) {
                submitRanges(null, range -> readSource(range, buckets));
                finish();
                context.session().catchUpAfterScan(table);
                job.submit(() -> readReplica(Filter.ALL, buckets));
                finish();
                buckets.unequal(!keepsExtras(), recheck);
            }
        }

        /** Each range queues the next before its own work, so that ranges run in parallel and tables take turns. */
        private void submitRanges(@Nullable List<String> after, Consumer<KeyRange> work) {
            job.submit(() -> {
                long rows = context.throttle().limit(table.throttle().limit(size.rowsWithin(RANGE_ROWS, RANGE_BYTES)));
                List<String> upTo = schema.keyless() ? null : table.source().split(schema, after, rows);
                if (upTo != null) {
                    submitRanges(upTo, work);
                }
                work.accept(new KeyRange(after, upTo));
            });
        }

        private void readSource(KeyRange range, HashBuckets buckets) {
            count(buckets, HashBuckets.Side.SOURCE, rows -> table.source()
                    .read(schema, range, context.request().where(), rows));
        }

        private void readReplica(Filter part, HashBuckets buckets) {
            count(buckets, HashBuckets.Side.REPLICA, rows -> table.replica().live(part.and(scope), rows));
        }

        private void count(HashBuckets buckets, HashBuckets.Side side, Consumer<Consumer<Row>> read) {
            boolean fromSource = side == HashBuckets.Side.SOURCE;
            HashBuckets.Buffer buffer = buckets.buffer(side);
            int[] key = schema.indexes(schema.key());
            Consumer<Row> add = row -> {
                job.checkCancelled();

                Row values = fromSource ? table.replica().expected(row) : row;
                long hash = hashes.of(values);
                buffer.add(key.length == 0 ? hash : hashes.of(values.project(key)), hash, row.project(key));
                context.rowsRead().increment();
            };
            Consumer<Consumer<Row>> admitted = rows -> table.concurrency().admit(size, () -> read.accept(rows));
            if (fromSource) {
                throttled((counted, rows) -> admitted.accept(rows), add);
            } else {
                admitted.accept(add);
            }
            long count = buffer.finish();
            findings.read(fromSource ? count : 0, fromSource ? 0 : count);
        }

        private void finish() {
            job.await();
            job.rethrow();
        }
    }
}
