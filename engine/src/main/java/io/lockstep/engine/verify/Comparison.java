package io.lockstep.engine.verify;

import io.lockstep.config.Policies;
import io.lockstep.engine.Inspection;
import io.lockstep.engine.Job;
import io.lockstep.engine.Throttle;
import io.lockstep.model.Row;
import io.lockstep.model.TableShape;
import io.lockstep.model.Threads;
import io.lockstep.model.source.TableReader;
import io.lockstep.model.source.TableReader.KeyRange;
import io.lockstep.writer.ReplicaRows.Filter;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Compares one table's rows: reads the source's key ranges in parallel, lets the stream pass that moment, reads the
 * replica, and rechecks the keys that disagree. Where both sides order the key alike, it goes a stretch at a time.
 */
final class Comparison {
    private static final long RANGE_ROWS = 125_000;
    private static final long RANGE_BYTES = 128 << 20;
    private static final int STRETCH_RANGES = 16;

    private final Means means;
    private final Inspection.Subject subject;
    private final TableShape shape;
    private final Fingerprints prints =
            new Fingerprints(ThreadLocalRandom.current().nextLong());

    /**
     * What all tables of one verification share.
     *
     * @param throttle its own, besides the one that it shares with copies
     * @param rowsRead from both sides together
     */
    record Means(
            Inspection inspection, Auditor.Verify request, Executor readers, Throttle throttle, LongAdder rowsRead) {}

    Comparison(Means means, Inspection.Subject subject) {
        this.means = means;
        this.subject = subject;
        this.shape = subject.shape();
    }

    void ofAll(Findings findings) {
        String where = request().where();
        Filter scope = where == null ? Filter.ALL : new Filter(where + "\n");
        if (where != null) {
            // ClickHouse's refusal of the condition should not have to wait until the source has been read.
            subject.replica().live(scope.and(Filter.NONE), row -> {});
        }
        TableReader.Size size = subject.source().estimate(shape);
        Recheck recheck = new Recheck(this, findings);
        List<String> after = null;
        do {
            try (Tally tally = new Tally(shape.columns(shape.key()))) {
                after = new Stretch(tally, findings, size).read(after, scope);
                tally.unequal(!keepsExtras(), recheck);
            }
        } while (after != null);
        recheck.flush();
    }

    void ofKeys(List<Row> keys, Findings findings) {
        Recheck recheck = new Recheck(this, findings);
        keys.forEach(key ->
                recheck.accept(new Tally.Suspect(prints.of(subject.replica().expectedKey(key)), key)));
        recheck.flush();
    }

    Inspection inspection() {
        return means.inspection();
    }

    Auditor.Verify request() {
        return means.request();
    }

    Inspection.Subject subject() {
        return subject;
    }

    Fingerprints fingerprints() {
        return prints;
    }

    /** Whether the replica is meant to keep rows that the source no longer has. */
    boolean keepsExtras() {
        Policies policies = inspection().settings().policies();
        return policies.keepsRows();
    }

    /** For each row that is read from the source. */
    void throttle() {
        if (Thread.currentThread().isInterrupted()) {
            throw Threads.cancelled();
        }
        subject.throttle().pass();
        means.throttle().pass();
    }

    private final class Stretch {
        private final Tally tally;
        private final Findings findings;
        private final TableReader.Size size;
        private final boolean ranged = subject.replica().sharesRanges();
        private final Job job = new Job(means.readers());
        private final List<KeyRange> ranges = new CopyOnWriteArrayList<>();

        Stretch(Tally tally, Findings findings, TableReader.Size size) {
            this.tally = tally;
            this.findings = findings;
            this.size = size;
        }

        /** Gives where the next one begins, or null at the table's end. */
        @Nullable
        List<String> read(@Nullable List<String> after, Filter scope) {
            job.submit(() -> readSource(after));
            finish();
            inspection().catchUp(subject);
            List<Filter> parts =
                    ranged ? ranges.stream().map(subject.replica()::within).toList() : List.of(Filter.ALL);
            for (Filter part : parts) {
                job.submit(() ->
                        tally(Tally.Side.REPLICA, rows -> subject.replica().live(part.and(scope), rows)));
            }
            finish();
            return ranges.get(ranges.size() - 1).upTo();
        }

        /** Queues the next range before it reads its own, so that ranges run in parallel and tables take turns. */
        private void readSource(@Nullable List<String> after) {
            long rangeRows = means.throttle().limit(subject.throttle().limit(size.rowsWithin(RANGE_ROWS, RANGE_BYTES)));
            List<String> upTo = shape.keyless() ? null : subject.source().split(shape, after, rangeRows);
            KeyRange range = new KeyRange(after, upTo);
            ranges.add(range);
            if (upTo != null && (!ranged || ranges.size() < STRETCH_RANGES)) {
                job.submit(() -> readSource(upTo));
            }
            tally(Tally.Side.SOURCE, rows -> subject.source()
                    .read(shape, range, request().where(), rows));
        }

        private void tally(Tally.Side side, Consumer<Consumer<Row>> read) {
            boolean fromSource = side == Tally.Side.SOURCE;
            Tally.Sheet sheet = tally.sheet(side, means.rowsRead()::add);
            int[] key = shape.indexes(shape.key());
            Consumer<Row> add = row -> {
                job.checkCancelled();
                if (fromSource) {
                    throttle();
                }
                Row values = fromSource ? subject.replica().expected(row) : row;
                long print = prints.of(values);
                sheet.add(key.length == 0 ? print : prints.of(values.project(key)), print, row.project(key));
            };
            subject.headroom().admit(size, () -> read.accept(add));
            long count = sheet.finish();
            findings.read(fromSource ? count : 0, fromSource ? 0 : count);
        }

        private void finish() {
            job.await();
            job.rethrow();
        }
    }
}
