package io.lockstep.source.mysql.stream;

import io.lockstep.config.Settings;
import io.lockstep.config.SourceSettings;
import io.lockstep.model.Change;
import io.lockstep.model.Position;
import io.lockstep.model.Problem;
import io.lockstep.model.SourceState;
import io.lockstep.model.source.ChangeStream;
import io.lockstep.model.source.SourceIdentity;
import io.lockstep.model.source.TableReader;
import io.lockstep.source.common.PrimaryFinder;
import io.lockstep.source.debezium.ChangeQueue;
import io.lockstep.source.mysql.binlog.BinlogTap;
import io.lockstep.source.mysql.connection.ByteCursor;
import io.lockstep.source.mysql.connection.MySqlErrors;
import io.lockstep.source.mysql.read.MySqlReader;
import io.lockstep.source.mysql.schema.MySqlDdlHandler;
import io.lockstep.source.mysql.server.MySqlInstance;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** A server's binary log from one position on. */
public final class MySqlChangeStream implements ChangeStream {
    private static final long IDENTIFY_NANOS = Duration.ofSeconds(2).toNanos();

    private final MySqlInstance upstream;
    private volatile SourceIdentity identity;
    private long identifiedAt = System.nanoTime();
    private final ExecutorService primaryWatch;
    private final SourceSettings source;
    private final Consumer<String> onGap;
    private final ChangeQueue queue = new ChangeQueue();
    private final BinlogEventHandler follower;
    private final BinlogTap tap;
    private final TableReader reader;
    /** A mark answers every lower token, so only the latest request waits. */
    private final ExecutorService marker = new ThreadPoolExecutor(
            1,
            1,
            0,
            TimeUnit.SECONDS,
            new ArrayBlockingQueue<>(1),
            MySqlChangeStream::markerThread,
            new ThreadPoolExecutor.DiscardOldestPolicy());

    /** @param onGap told why, before the feed fails, if the log turns out not to go on from the position */
    public MySqlChangeStream(
            Settings settings,
            PrimaryFinder primary,
            MySqlInstance upstream,
            BinlogStart opening,
            boolean skipDdl,
            Consumer<String> onGap) {
        this.upstream = upstream;
        this.identity = upstream.identity();
        this.source = upstream.server().settings();
        this.onGap = onGap;
        MySqlDdlHandler schema = new MySqlDdlHandler(
                upstream,
                opening.history(),
                opening.exclusions(),
                settings.policies().ignoredDdl(),
                skipDdl);
        SourceState notes = opening.state().takeEdits();
        queue.put(
                new Change.TableList(schema.schemas(), opening.position().save(), notes, opening.gap(), opening.fork()),
                0);
        this.follower = new BinlogEventHandler(upstream, opening, schema, queue);
        this.reader = new MySqlReader(upstream, opening.history());
        this.tap = new BinlogTap(opening.position(), follower::accept, this::fail);
        tap.connect(source, upstream.server());
        primaryWatch = primary.watch(source, this::fail);
    }

    private static Thread markerThread(Runnable work) {
        Thread thread = new Thread(work, "mysql-marks");
        thread.setDaemon(true);
        return thread;
    }

    private void fail(Throwable cause) {
        if (cause instanceof BinlogEventHandler.BinlogReset) {
            onGap.accept("the binary log has been reset");
            queue.fail(new Problem.Outage("The binary log of " + upstream.server() + " has been reset.", cause));
        } else if (MySqlErrors.isOtherGtidMode(cause)) {
            onGap.accept("gtid_mode has been changed");
            queue.fail(MySqlErrors.explain(source, cause));
        } else if (cause instanceof ByteCursor.Malformed) {
            queue.fail(new Problem.Halt(
                    "After " + follower.boundary() + ", the binary log of " + upstream.server() + " holds "
                            + cause.getMessage() + ". Resume to read it again, or set a later position and resync.",
                    cause));
        } else {
            queue.fail(MySqlErrors.explain(source, cause));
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
    public void requestWatermark(long token) {
        marker.execute(() -> {
            try {
                follower.requestWatermark(token, upstream.binlogs().end());
                identifyIfDue();
            } catch (RuntimeException e) {
                fail(e);
            }
        });
    }

    /** Replicas come and go. And once GTIDs are on, the position should have them before any failover. */
    private void identifyIfDue() {
        if (System.nanoTime() - identifiedAt > IDENTIFY_NANOS) {
            identifiedAt = System.nanoTime();
            identity = upstream.identity();
            if (upstream.server().value("SELECT @@global.gtid_mode").equals("ON")
                    != upstream.variables().hasGtids()) {
                throw new Problem.Outage("The gtid_mode of " + upstream.server() + " has been changed.", null);
            }
        }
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
        primaryWatch.shutdownNow();
        tap.close();
        upstream.close();
    }
}
