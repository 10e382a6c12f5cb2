package io.lockstep.source.postgres.stream;

import io.lockstep.config.Settings;
import io.lockstep.model.Change;
import io.lockstep.model.Position;
import io.lockstep.model.source.ChangeStream;
import io.lockstep.model.source.SourceIdentity;
import io.lockstep.model.source.TableReader;
import io.lockstep.source.common.DdlLockWatch;
import io.lockstep.source.common.PrimaryFinder;
import io.lockstep.source.debezium.ChangeQueue;
import io.lockstep.source.debezium.EmbeddedConnector;
import io.lockstep.source.postgres.catalog.CatalogReader;
import io.lockstep.source.postgres.catalog.TrackedTable;
import io.lockstep.source.postgres.connection.ObjectNames;
import io.lockstep.source.postgres.connection.PostgresConnections;
import io.lockstep.source.postgres.read.PostgresReader;
import io.lockstep.source.postgres.read.PostgresVisibility;
import io.lockstep.source.postgres.read.ReadableTables;
import io.lockstep.source.postgres.setup.PostgresPreflight;
import io.lockstep.source.postgres.setup.Publisher;
import io.lockstep.source.postgres.setup.SynchronousStandbyCheck;
import io.lockstep.source.postgres.wal.Lsn;
import io.lockstep.source.postgres.wal.WalConnector;
import io.lockstep.source.postgres.wal.WalPosition;
import io.lockstep.source.postgres.wal.WalStream;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One run of the stream, with a thread of its own that watches the catalog and writes the marks. */
public final class PostgresChangeStream implements ChangeStream {
    /** A table that loses its key must leave the publication soon, so the catalog is watched between marks too. */
    private static final long LEAST_REST_MILLIS = 200;

    private static final long MOST_REST_MILLIS = 1_000;
    private static final int REST_FACTOR = 50;

    private final PostgresConnections server;
    private final SourceIdentity identity;
    private final ChangeQueue queue = new ChangeQueue();
    private final ReadableTables readable;
    private final CatalogPoller watch;
    private final WalWatermarks marks;
    private final TableReader reader;
    private final WalStream stream;
    private final EmbeddedConnector connector;
    private final Semaphore asked = new Semaphore(0);
    private volatile long token;
    private final DdlLockWatch locks = new DdlLockWatch();
    private final ObjectNames names;
    private final ExecutorService primaryWatch;
    private volatile @Nullable Lsn saved;

    public PostgresChangeStream(
            Settings settings,
            ObjectNames names,
            PrimaryFinder primary,
            PostgresConnections server,
            CatalogReader catalog,
            WalStart opening) {
        this.server = server;
        this.names = names;
        this.identity = server.identity();
        PostgresVisibility visibility = new PostgresVisibility(server, opening.xids());
        watch = new CatalogPoller(server, catalog, new Publisher(server, names), visibility, opening);
        readable = new ReadableTables(settings.filter());
        readable.deliver(
                opening.tables().stream().map(TrackedTable::table).toList(),
                opening.position().lsn());
        marks = new WalWatermarks(server);
        reader = new PostgresReader(server, settings.filter(), readable, visibility, locks);
        queue.put(opening.inventory(), 0);
        WalMessageHandler translator = new WalMessageHandler(
                settings.filter(),
                opening,
                queue,
                watch,
                marks,
                visibility,
                readable,
                catalog.exclusions(),
                server.instance().standby());
        stream = new WalStream(server, names, opening, translator, this::fail);
        connector = WalConnector.start(server, names, opening.position().lsn().value(), stream);
        primaryWatch = primary.watch(server.settings(), this::fail);
        Thread watcher = new Thread(this::watch, "postgres-catalog");
        watcher.setDaemon(true);
        watcher.start();
    }

    private void watch() {
        try {
            long rest = LEAST_REST_MILLIS;
            while (queue.isOpen()) {
                boolean markWanted =
                        asked.tryAcquire(Math.max(1, asked.availablePermits()), rest, TimeUnit.MILLISECONDS);
                long answered = token;
                long began = System.nanoTime();
                CatalogPoll catalog = watch.poll();
                long took = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - began);
                rest = Math.min(MOST_REST_MILLIS, Math.max(LEAST_REST_MILLIS, REST_FACTOR * took));
                confirm();
                if (markWanted) {
                    marks.emit(catalog, answered);
                }
            }
        } catch (InterruptedException | RuntimeException e) {
            fail(e);
        }
    }

    /** A position that is confirmed while PostgreSQL counts this reader as a standby would let waiting commits return. */
    private void confirm() {
        Lsn lsn = saved;
        PostgresPreflight.refuseErrors(
                SynchronousStandbyCheck.find(server, names).stream().toList());
        if (lsn != null) {
            stream.confirm(lsn);
        }
    }

    private void fail(Throwable cause) {
        queue.fail(server.problem(cause));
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
    public void requestWatermark(long newest) {
        token = newest;
        asked.release();
    }

    @Override
    public void acknowledge(Position saved) {
        Lsn lsn = WalPosition.of(saved).lsn();
        readable.saved(lsn);
        this.saved = lsn;
    }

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
        connector.close();
        stream.close();
        locks.close();
        primaryWatch.shutdownNow();
        server.close();
        asked.release();
    }
}
