package io.lockstep.source.mysql;

import io.lockstep.config.Settings;
import io.lockstep.config.SourceSettings;
import io.lockstep.model.Change;
import io.lockstep.model.Notes;
import io.lockstep.model.Position;
import io.lockstep.model.Problem;
import io.lockstep.model.source.Feed;
import io.lockstep.model.source.SourceIdentity;
import io.lockstep.model.source.TableReader;
import io.lockstep.source.debezium.ChangeQueue;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** A server's binary log from one position on. */
final class MySqlFeed implements Feed {
    private final Upstream upstream;
    private final SourceIdentity identity;
    private final SourceSettings source;
    private final Runnable onReset;
    private final ChangeQueue queue = new ChangeQueue();
    private final LogFollower follower;
    private final BinlogTap tap;
    private final TableReader reader;
    /** A mark answers every lower token, so only the latest request waits. */
    private final ExecutorService marker = new ThreadPoolExecutor(
            1,
            1,
            0,
            TimeUnit.SECONDS,
            new ArrayBlockingQueue<>(1),
            MySqlFeed::markerThread,
            new ThreadPoolExecutor.DiscardOldestPolicy());

    /** @param onReset told if the position's file turns out to have been replaced, before the feed fails */
    MySqlFeed(Settings settings, Upstream upstream, Opening opening, boolean skipDdl, Runnable onReset) {
        this.upstream = upstream;
        this.identity = upstream.identity();
        this.source = settings.source();
        this.onReset = onReset;
        SchemaFollower schema = new SchemaFollower(
                upstream, opening.definitions(), settings.policies().ignoredDdl(), skipDdl);
        Notes notes = opening.notebook().takeEdits();
        queue.put(new Change.Inventory(schema.shapes(), opening.position().save(), notes, opening.gap()), 0);
        this.follower = new LogFollower(upstream, opening, schema, queue);
        this.reader = new MySqlReader(upstream, opening.definitions());
        this.tap = new BinlogTap(opening.position(), follower::accept, this::fail);
        tap.connect(source, upstream.server());
    }

    private static Thread markerThread(Runnable work) {
        Thread thread = new Thread(work, "mysql-marks");
        thread.setDaemon(true);
        return thread;
    }

    private void fail(Throwable cause) {
        if (cause instanceof LogFollower.Reset) {
            onReset.run();
            queue.fail(new Problem.Outage("The binary log of " + upstream.server() + " has been reset.", cause));
        } else if (cause instanceof Bytes.Malformed) {
            queue.fail(new Problem.Halt(
                    "After " + follower.boundary() + ", the binary log of " + upstream.server() + " holds "
                            + cause.getMessage() + ". Resume to read it again, or set a later position and resync.",
                    cause));
        } else {
            queue.fail(Failures.explain(source, cause));
        }
    }

    @Override
    public List<Change> poll(Duration wait) {
        return queue.poll(wait);
    }

    @Override
    public void wake() {
        queue.wake();
    }

    @Override
    public void mark(long token) {
        marker.execute(() -> {
            try {
                follower.mark(token, upstream.binlogs().end());
            } catch (RuntimeException e) {
                fail(e);
            }
        });
    }

    /** MySQL frees its log by age, whoever reads it. */
    @Override
    public void acknowledge(Position saved) {}

    @Override
    public SourceIdentity identity() {
        return identity;
    }

    @Override
    public TableReader reader() {
        return reader;
    }

    @Override
    public void close() {
        queue.close();
        marker.shutdownNow();
        tap.close();
        upstream.close();
    }
}
