package io.lockstep.source.postgres;

import io.lockstep.config.Settings;
import io.lockstep.model.Change;
import io.lockstep.model.Position;
import io.lockstep.model.source.Feed;
import io.lockstep.model.source.SourceIdentity;
import io.lockstep.model.source.TableReader;
import io.lockstep.source.common.LockWatch;
import io.lockstep.source.common.Primary;
import io.lockstep.source.debezium.ChangeQueue;
import io.lockstep.source.debezium.EmbeddedConnector;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One run of the stream, with a thread of its own that watches the catalog and writes the marks. */
final class PostgresFeed implements Feed {
    /** A table that loses its key must leave the publication soon, so the catalog is watched between marks too. */
    private static final long LEAST_REST_MILLIS = 200;

    private static final long MOST_REST_MILLIS = 1_000;
    private static final int REST_FACTOR = 50;

    private final Server server;
    private final SourceIdentity identity;
    private final ChangeQueue queue = new ChangeQueue();
    private final ReadableTables readable;
    private final CatalogWatch watch;
    private final Marks marks;
    private final TableReader reader;
    private final WalStream stream;
    private final EmbeddedConnector connector;
    private final Semaphore asked = new Semaphore(0);
    private volatile long token;
    private final LockWatch locks = new LockWatch();
    private final Names names;
    private final ExecutorService primaryWatch;
    private volatile @Nullable Lsn saved;

    PostgresFeed(
            Settings settings, Names names, Primary primary, Server server, CatalogReader catalog, Opening opening) {
        this.server = server;
        this.names = names;
        this.identity = PostgresSource.identity(server);
        Visibility visibility = new Visibility(server, opening.xids());
        watch = new CatalogWatch(server, catalog, new Publisher(server, names), visibility, opening);
        readable = new ReadableTables(settings.filter());
        readable.deliver(
                opening.tables().stream().map(Known::table).toList(),
                opening.position().lsn());
        marks = new Marks(server);
        reader = new PostgresReader(server, settings.filter(), readable, visibility, locks);
        queue.put(opening.inventory(), 0);
        Translator translator = new Translator(
                settings.filter(),
                opening,
                queue,
                watch,
                marks,
                visibility,
                readable,
                catalog.exclusions(),
                server.facts().standby());
        stream = new WalStream(server, names, opening, translator, this::fail);
        connector = RawConnector.start(server, names, opening.position().lsn().value(), stream);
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
                Catalog catalog = watch.look();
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
        Preflight.refuseErrors(SynchronousStandby.find(server, names).stream().toList());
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
    public void mark(long newest) {
        token = newest;
        asked.release();
    }

    @Override
    public void acknowledge(Position saved) {
        Lsn lsn = LogPosition.of(saved).lsn();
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
