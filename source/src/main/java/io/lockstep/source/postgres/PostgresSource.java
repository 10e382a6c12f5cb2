package io.lockstep.source.postgres;

import static java.util.Objects.requireNonNull;

import io.lockstep.config.Settings;
import io.lockstep.config.SourceSettings;
import io.lockstep.model.Finding;
import io.lockstep.model.Position;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.model.source.ChangeStream;
import io.lockstep.model.source.Lease;
import io.lockstep.model.source.Source;
import io.lockstep.model.source.SourceIdentity;
import io.lockstep.model.source.SourceMonitor;
import io.lockstep.model.source.StreamStart;
import io.lockstep.model.source.TableReader;
import io.lockstep.source.common.PrimaryFinder;
import io.lockstep.source.common.RowLimit;
import io.lockstep.source.common.SessionLock;
import io.lockstep.source.postgres.catalog.CatalogReader;
import io.lockstep.source.postgres.catalog.PostgresTable;
import io.lockstep.source.postgres.catalog.Publications;
import io.lockstep.source.postgres.connection.ObjectNames;
import io.lockstep.source.postgres.connection.PgSql;
import io.lockstep.source.postgres.connection.PostgresConnections;
import io.lockstep.source.postgres.connection.TextRow;
import io.lockstep.source.postgres.read.PostgresReader;
import io.lockstep.source.postgres.read.PostgresVisibility;
import io.lockstep.source.postgres.read.ReadableTables;
import io.lockstep.source.postgres.setup.PostgresPreflight;
import io.lockstep.source.postgres.setup.ReplicaIdentityGuard;
import io.lockstep.source.postgres.setup.TableObstacles;
import io.lockstep.source.postgres.stream.PostgresChangeStream;
import io.lockstep.source.postgres.stream.WalStartup;
import io.lockstep.source.postgres.wal.ReplicationSlot;
import io.lockstep.source.postgres.wal.WalPosition;
import io.lockstep.source.shaping.ShapeableSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The {@link Source} for PostgreSQL 14 or later, which follows a logical replication slot with pgoutput. */
public final class PostgresSource implements ShapeableSource {
    private static final Logger LOG = LoggerFactory.getLogger(PostgresSource.class);

    private final Settings settings;
    private final ObjectNames names;
    private final PrimaryFinder primary;
    private final AtomicBoolean madeSlot = new AtomicBoolean();

    public PostgresSource(Settings settings) {
        this.settings = settings;
        this.names = ObjectNames.of(settings);
        this.primary = new PrimaryFinder(settings.source(), PostgresSource::rank);
    }

    @Override
    public List<Finding> check() {
        try (PostgresConnections server = connect()) {
            new ReplicationSlot(server, names).state(); // Refuses a slot of another database or plug-in.
            return PostgresPreflight.check(
                    server, names, settings.filter(), catalog(server, Map.of()).read());
        }
    }

    @Override
    public List<TableSurvey> survey() {
        try (PostgresConnections server = connect()) {
            CatalogReader.CatalogSnapshot catalog = catalog(server, Map.of()).read();
            Map<Long, TableReader.Size> sizes =
                    PostgresReader.sizes(server, catalog.tables().values());
            return catalog.tables().values().stream()
                    .filter(table -> catalog.publications().own() || !table.unpublished())
                    .map(table -> survey(table, requireNonNull(sizes.get(table.oid()))))
                    .toList();
        }
    }

    private TableSurvey survey(PostgresTable table, TableReader.Size size) {
        List<String> remarks = PostgresPreflight.backfillWarnings(table, settings.filter()).stream()
                .map(Finding::problem)
                .toList();
        return new TableSurvey(table.schema(settings.filter()), size.rows(), size.bytes(), remarks);
    }

    @Override
    public Reading read() {
        PostgresConnections server = connect();
        return server.handOver(() -> {
            CatalogReader.CatalogSnapshot catalog = catalog(server, Map.of()).read();
            List<PostgresTable> tables = List.copyOf(catalog.tables().values());
            TableReader reader = new PostgresReader(
                    server,
                    settings.filter(),
                    new RowLimit(settings.tuning().rowBytes()),
                    ReadableTables.withoutStream(settings.filter(), tables),
                    new PostgresVisibility(server, catalog.xids()));
            BiPredicate<TableId, String> numerics = (id, name) -> tables.stream()
                    .filter(table -> table.id().equals(id))
                    .flatMap(table -> table.attributes().stream())
                    .anyMatch(column -> column.name().equals(name) && column.numeric());
            return new Reading(
                    tables.stream()
                            .map(table -> table.schema(settings.filter()))
                            .toList(),
                    numerics,
                    reader,
                    server::close);
        });
    }

    @Override
    public void tryCondition(TableId table, String condition) {
        try (PostgresConnections server = connect()) {
            server.rows(server.begin("READ COMMITTED") + "SELECT 1 FROM " + PgSql.name(table) + " WHERE (" + condition
                    + ") LIMIT 0; COMMIT");
        }
    }

    @Override
    public Optional<Lease> tryLock() {
        return SessionLock.tryLock(connect(), settings.name());
    }

    @Override
    public ChangeStream open(StreamStart start) {
        PostgresConnections server = connect();
        return server.handOver(() -> {
            CatalogReader catalog = catalog(server, start.sourceState());
            CatalogReader.CatalogSnapshot snapshot = catalog.read();
            // An outage and not a refusal, since the server may be a standby only during a switch-over.
            Optional<Finding> standby = PostgresPreflight.unusableStandby(server, names, snapshot.publications());
            if (standby.isPresent()) {
                throw new Problem.Outage(standby.get().toString(), null);
            }
            List<Finding> findings = PostgresPreflight.require(server, names, settings.filter(), snapshot);
            if (start instanceof StreamStart.Fresh) {
                new TableObstacles(server, names, settings.filter()).refuseExcludedPartitions(snapshot);
            }
            findings.forEach(finding -> LOG.warn("{}", finding));
            WalStartup startup = new WalStartup(settings, server, names, catalog, madeSlot);
            return new PostgresChangeStream(settings, names, primary, server, catalog, startup.open(start));
        });
    }

    /** Any LSN will do: the stream begins with the first transaction that commits at or after it. */
    @Override
    public Jump locate(Map<String, String> request, @Nullable Position current) {
        WalPosition wanted = WalPosition.of(new Position(request));
        if (wanted.within() != null) {
            throw new Problem.Refusal("The position " + request + " lies inside a transaction. Give its lsn alone.");
        }
        try (PostgresConnections server = connect()) {
            WalStartup startup = new WalStartup(settings, server, names, catalog(server, Map.of()), madeSlot);
            Optional<String> gap = startup.gap(wanted, new ReplicationSlot(server, names).state());
            if (gap.isPresent()) {
                throw new Problem.Refusal(gap.get() + ". Choose a position between the slot's and the end of the log.");
            }
        }
        boolean skips =
                current == null || wanted.lsn().isAfter(WalPosition.of(current).lsn());
        return new Jump(wanted.position(), skips);
    }

    @Override
    public List<String> teardown(Map<String, String> sourceState) {
        List<String> removed = new ArrayList<>();
        try (PostgresConnections server = connect()) {
            ReplicationSlot slot = new ReplicationSlot(server, names);
            Publications publications = server.use(connection -> Publications.read(connection, names));
            if (slot.state().isPresent() && !madeSlot.get()) {
                slot.requireOwn(publications, sourceState, !sourceState.isEmpty());
            }
            // Behind a pooler no lock shows that the pipeline has stopped.
            if (server.instance().pooled()
                    && slot.state().filter(state -> state.reader() != 0).isPresent()) {
                throw new Problem.Refusal(slot + " is in use. Stop the pipeline and its standbys first.");
            }
            if (slot.claim().isPresent()) {
                slot.drop();
                removed.add("replication slot " + names.slot());
            }
            if (new ReplicaIdentityGuard(server, names).remove()) {
                removed.add("event trigger " + names.guard());
            }
            if (publications.own()) {
                for (Publications.Publication publication : publications.all()) {
                    server.rows("DROP PUBLICATION " + PgSql.name(publication.name()));
                    removed.add("publication " + publication.name());
                }
            }
        }
        return removed;
    }

    private CatalogReader catalog(PostgresConnections server, Map<String, String> sourceState) {
        return new CatalogReader(server, names, settings.filter(), sourceState);
    }

    private PostgresConnections connect() {
        return new PostgresConnections(primary.find());
    }

    @Override
    public SourceIdentity identify() {
        try (PostgresConnections server = connect()) {
            return server.identity();
        }
    }

    /** See {@link PrimaryFinder#rank}: each promotion begins a higher timeline. */
    private static OptionalLong rank(SourceSettings host) {
        try (PostgresConnections server = new PostgresConnections(host)) {
            if (server.instance().standby()) {
                return OptionalLong.empty();
            }
            TextRow timeline = server.row("SELECT left(pg_walfile_name(pg_current_wal_lsn()), 8)");
            return OptionalLong.of(PrimaryFinder.rank(Long.parseLong(timeline.text(0), 16), 0));
        }
    }

    @Override
    public Set<String> idsIn(Position position) {
        String cluster = WalPosition.of(position).origin().split("-", 2)[0];
        return cluster.isEmpty()
                ? Set.of()
                : Set.of(cluster + "/" + settings.source().database());
    }

    @Override
    public SourceMonitor monitor() {
        return new PostgresMonitor(primary, names);
    }
}
