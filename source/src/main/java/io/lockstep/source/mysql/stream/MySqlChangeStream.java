package io.lockstep.source.mysql.stream;

import io.lockstep.config.Settings;
import io.lockstep.model.Change;
import io.lockstep.model.Position;
import io.lockstep.model.Problem;
import io.lockstep.model.concurrent.Threads;
import io.lockstep.model.source.ChangeStream;
import io.lockstep.model.source.SourceIdentity;
import io.lockstep.model.source.TableReader;
import io.lockstep.source.common.PrimaryFinder;
import io.lockstep.source.debezium.ChangeQueue;
import io.lockstep.source.mysql.binlog.BinlogConnection;
import io.lockstep.source.mysql.connection.ByteCursor;
import io.lockstep.source.mysql.connection.MySqlErrors;
import io.lockstep.source.mysql.read.MySqlReader;
import io.lockstep.source.mysql.server.MySqlInstance;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** The change stream of a MySQL server: its binlog, from one position on. */
public final class MySqlChangeStream implements ChangeStream {
    private static final long IDENTIFY_NANOS = Duration.ofSeconds(2).toNanos();

    private final MySqlInstance mysql;
    private volatile SourceIdentity identity;
    private long identifiedAt = System.nanoTime();
    private final ExecutorService primaryWatch;
    private final Consumer<String> onGap;
    private final ChangeQueue queue = new ChangeQueue();
    private final BinlogEventHandler handler;
    private final GrantWatch grants;
    private final BinlogConnection connection;
    private final TableReader reader;
    /** A watermark answers every lower token, so only the latest request waits. */
    private final ExecutorService watermarks = new ThreadPoolExecutor(
            1,
            1,
            0,
            TimeUnit.SECONDS,
            new ArrayBlockingQueue<>(1),
            Threads.named("mysql-watermarks"),
            new ThreadPoolExecutor.DiscardOldestPolicy());

    /** @param onGap told why, before the stream fails, if the log turns out not to go on from the position */
    public MySqlChangeStream(
            Settings settings,
            PrimaryFinder primary,
            MySqlInstance mysql,
            BinlogStart start,
            boolean skipDdl,
            Consumer<String> onGap) {
        this.mysql = mysql;
        this.identity = mysql.identity();
        this.onGap = onGap;
        this.grants = new GrantWatch(mysql, start.history());
        this.handler = new BinlogEventHandler(mysql, start, settings, skipDdl, queue);
        this.reader = new MySqlReader(mysql, start.history());
        this.connection = BinlogConnection.open(mysql, start.position(), handler::accept, this::fail);
        primaryWatch = primary.watch(mysql.server().settings(), this::fail);
    }

    private void fail(Throwable cause) {
        if (cause instanceof BinlogCursor.LogGap) {
            onGap.accept("the binary log has " + cause.getMessage());
            queue.fail(new Problem.Outage(
                    "The binary log of " + mysql.server() + " has " + cause.getMessage() + ".", cause));
        } else if (MySqlErrors.isOtherGtidMode(cause)) {
            onGap.accept("gtid_mode has been changed");
            queue.fail(mysql.server().problem(cause));
        } else if (cause instanceof ByteCursor.Malformed) {
            queue.fail(new Problem.Halt(
                    "After " + handler.boundary() + ", the binary log of " + mysql.server() + " holds "
                            + cause.getMessage() + ". Resume to read it again, or set a later position and resync.",
                    cause));
        } else {
            queue.fail(mysql.server().problem(cause));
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
        watermarks.execute(() -> {
            try {
                handler.requestWatermark(token, mysql.binlogs().end());
                identifyIfDue();
            } catch (RuntimeException e) {
                fail(e);
            }
        });
    }

    /** Replicas and grants come and go, and settings change. */
    private void identifyIfDue() {
        if (System.nanoTime() - identifiedAt > IDENTIFY_NANOS) {
            identifiedAt = System.nanoTime();
            identity = mysql.identity();
            grants.check();
            mysql.dialect().requireUnchanged();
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
        watermarks.shutdownNow();
        primaryWatch.shutdownNow();
        connection.close();
        mysql.close();
    }
}
