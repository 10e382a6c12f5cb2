package io.lockstep.source.postgres.stream;

import io.lockstep.config.Settings;
import io.lockstep.model.Change;
import io.lockstep.model.Position;
import io.lockstep.model.concurrent.Threads;
import io.lockstep.model.source.ChangeStream;
import io.lockstep.model.source.SourceIdentity;
import io.lockstep.model.source.TableReader;
import io.lockstep.source.common.ParallelDecoder;
import io.lockstep.source.common.PrimaryFinder;
import io.lockstep.source.common.RowLimit;
import io.lockstep.source.debezium.ChangeQueue;
import io.lockstep.source.debezium.EmbeddedConnector;
import io.lockstep.source.postgres.catalog.CatalogReader;
import io.lockstep.source.postgres.connection.ObjectNames;
import io.lockstep.source.postgres.connection.PostgresConnections;
import io.lockstep.source.postgres.read.PostgresReader;
import io.lockstep.source.postgres.read.PostgresVisibility;
import io.lockstep.source.postgres.read.ReadableTables;
import io.lockstep.source.postgres.setup.PostgresPreflight;
import io.lockstep.source.postgres.setup.Publisher;
import io.lockstep.source.postgres.wal.Lsn;
import io.lockstep.source.postgres.wal.ReplicationSlot;
import io.lockstep.source.postgres.wal.WalConnector;
import io.lockstep.source.postgres.wal.WalPosition;
import io.lockstep.source.postgres.wal.WalStream;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One run of the change stream. Debezium's thread reads the WAL; another polls the catalog and writes the watermarks.
 */
public final class PostgresChangeStream implements ChangeStream {
    /** A table that loses its key must leave the publication soon, so polls do not wait for a watermark. */
    private static final long MIN_PAUSE_MILLIS = 200;

    private static final long MAX_PAUSE_MILLIS = 1_000;
    private static final int PAUSE_FACTOR = 50;

    private final PostgresConnections server;
    private final SourceIdentity identity;
    private final ChangeQueue queue = new ChangeQueue();
    private final ReadableTables readable;
    private final CatalogPoller poller;
    private final WalWatermarks watermarks;
    private final TableReader reader;
    private final WalStream stream;
    private final EmbeddedConnector connector;
    private final Semaphore watermarkRequests = new Semaphore(0);
    private volatile long token;
    private final ObjectNames names;
    private final Lsn heldUntil;
    private final ExecutorService primaryWatch;
    private volatile @Nullable Lsn saved;

    public PostgresChangeStream(
            Settings settings,
            ObjectNames names,
            PrimaryFinder primary,
            PostgresConnections server,
            CatalogReader catalog,
            WalStartup.WalStart start) {
        this.server = server;
        this.names = names;
        this.heldUntil = start.heldUntil();
        this.identity = server.identity();
        PostgresVisibility visibility =
                new PostgresVisibility(server, start.catalog().xids());
        poller = new CatalogPoller(new Publisher(server, names), catalog, visibility, start);
        readable = new ReadableTables(settings.filter());
        watermarks = new WalWatermarks(server);
        RowLimit limit = new RowLimit(settings.tuning().rowBytes());
        reader = new PostgresReader(server, settings.filter(), limit, readable, visibility);
        queue.put(start.tableList(), 0);
        TrackedTables tables = new TrackedTables(server, settings.filter(), limit, readable, start);
        ParallelDecoder decoding = new ParallelDecoder(settings.tuning().parallelStream());
        WalMessageHandler handler = new WalMessageHandler(
                start.position(), queue, decoding, poller, watermarks, tables, catalog.exclusions());
        handler.reportFailures();
        String publications = start.catalog().publications().names();
        stream = new WalStream(
                new ReplicationSlot(server, names), start.position().lsn(), publications, limit, handler);
        connector = WalConnector.start(server, names, stream);
        primaryWatch = primary.watch(server.settings(), this::fail);
        Threads.named("postgres-catalog").newThread(this::pollCatalog).start();
    }

    private void pollCatalog() {
        try {
            long pause = MIN_PAUSE_MILLIS;
            while (queue.isOpen()) {
                int permits = Math.max(1, watermarkRequests.availablePermits());
                boolean requested = watermarkRequests.tryAcquire(permits, pause, TimeUnit.MILLISECONDS);
                long answered = token;
                long began = System.nanoTime();
                CatalogPoll catalog = poller.poll();
                long took = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - began);
                pause = Math.min(MAX_PAUSE_MILLIS, Math.max(MIN_PAUSE_MILLIS, PAUSE_FACTOR * took));
                confirm();
                if (requested) {
                    watermarks.emit(catalog, answered);
                }
            }
        } catch (InterruptedException | RuntimeException e) {
            fail(e);
        }
    }

    /** Checks first: if PostgreSQL counts this reader as a standby, a confirmation would release waiting commits. */
    private void confirm() {
        Lsn lsn = saved;
        PostgresPreflight.refuseErrors(
                PostgresPreflight.synchronousStandby(server, names).stream().toList());
        if (lsn != null && lsn.isAfter(heldUntil)) {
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
        watermarkRequests.release();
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
        primaryWatch.shutdownNow();
        server.close();
        watermarkRequests.release();
    }
}
