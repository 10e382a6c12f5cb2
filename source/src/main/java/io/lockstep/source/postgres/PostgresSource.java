package io.lockstep.source.postgres;

import static java.util.Objects.requireNonNull;

import io.lockstep.config.Settings;
import io.lockstep.config.SourceSettings;
import io.lockstep.model.Finding;
import io.lockstep.model.Position;
import io.lockstep.model.Problem;
import io.lockstep.model.source.ChangeStream;
import io.lockstep.model.source.Lease;
import io.lockstep.model.source.Source;
import io.lockstep.model.source.SourceIdentity;
import io.lockstep.model.source.SourceMonitor;
import io.lockstep.model.source.StreamStart;
import io.lockstep.model.source.TableReader;
import io.lockstep.source.common.PrimaryFinder;
import io.lockstep.source.common.SessionLock;
import io.lockstep.source.postgres.catalog.CatalogReader;
import io.lockstep.source.postgres.catalog.PostgresTable;
import io.lockstep.source.postgres.catalog.PostgresTable.Coverage;
import io.lockstep.source.postgres.catalog.Publications;
import io.lockstep.source.postgres.connection.ObjectNames;
import io.lockstep.source.postgres.connection.PgSql;
import io.lockstep.source.postgres.connection.PostgresConnections;
import io.lockstep.source.postgres.connection.TextRow;
import io.lockstep.source.postgres.read.PostgresReader;
import io.lockstep.source.postgres.setup.PostgresPreflight;
import io.lockstep.source.postgres.setup.ReplicaIdentityGuard;
import io.lockstep.source.postgres.stream.PostgresChangeStream;
import io.lockstep.source.postgres.stream.WalStartup;
import io.lockstep.source.postgres.wal.ReplicationSlot;
import io.lockstep.source.postgres.wal.SavedSlot;
import io.lockstep.source.postgres.wal.WalPosition;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A database on PostgreSQL 14 or later, followed through a logical replication slot with pgoutput. */
public final class PostgresSource implements Source {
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
        try (PostgresConnections server = new PostgresConnections(primary.find())) {
            new ReplicationSlot(server, names).state();
            return PostgresPreflight.check(
                    server, names, settings.filter(), catalog(server, Map.of()).read());
        }
    }

    @Override
    public List<TableSurvey> survey() {
        try (PostgresConnections server = new PostgresConnections(primary.find())) {
            CatalogReader.CatalogSnapshot catalog = catalog(server, Map.of()).read();
            Map<Long, TableReader.Size> sizes =
                    PostgresReader.sizes(server, catalog.tables().values());
            return catalog.tables().values().stream()
                    .filter(table ->
                            catalog.publications().own() || table.published().coverage() != Coverage.NOTHING)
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
    public Optional<Lease> tryLock() {
        return SessionLock.tryLock(new PostgresConnections(primary.find()), settings.name());
    }

    @Override
    public ChangeStream open(StreamStart start) {
        PostgresConnections server = new PostgresConnections(primary.find());
        try {
            CatalogReader catalog = catalog(server, start.sourceState());
            CatalogReader.CatalogSnapshot reading = catalog.read();
            // It may be one only for the length of a switch-over.
            PostgresPreflight.unusableStandby(server, names, reading.publications())
                    .ifPresent(standby -> {
                        throw new Problem.Outage(standby.toString(), null);
                    });
            List<Finding> findings = PostgresPreflight.check(server, names, settings.filter(), reading);
            PostgresPreflight.refuseErrors(findings);
            findings.forEach(finding -> LOG.warn("{}", finding));
            return new PostgresChangeStream(
                    settings,
                    names,
                    primary,
                    server,
                    catalog,
                    opener(server, catalog).open(start));
        } catch (RuntimeException e) {
            server.close();
            throw e;
        }
    }

    /** Any LSN will do: the stream begins with the first transaction that commits at or after it. */
    @Override
    public Jump locate(Map<String, String> request, @Nullable Position current) {
        WalPosition wanted = WalPosition.of(new Position(request));
        if (wanted.within() != null) {
            throw new Problem.Refusal("The position " + request + " lies inside a transaction. Give its lsn alone.");
        }
        try (PostgresConnections server = new PostgresConnections(primary.find())) {
            Optional<String> gap =
                    opener(server, catalog(server, Map.of())).gap(wanted, new ReplicationSlot(server, names).state());
            if (gap.isPresent()) {
                throw new Problem.Refusal(gap.get() + ". Choose a position between the slot's and the end of the log.");
            }
        }
        return new Jump(
                wanted.position(),
                current == null || wanted.lsn().isAfter(WalPosition.of(current).lsn()));
    }

    @Override
    public List<String> teardown(Map<String, String> notes) {
        List<String> removed = new ArrayList<>();
        try (PostgresConnections server = new PostgresConnections(primary.find())) {
            ReplicationSlot slot = new ReplicationSlot(server, names);
            Publications publications = server.use(connection -> Publications.read(connection, names));
            if (slot.state().isPresent() && !madeSlot.get()) {
                SavedSlot.requireOwn(slot, names, publications, notes, !notes.isEmpty());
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
            for (Publications.Publication publication :
                    publications.own() ? publications.all() : List.<Publications.Publication>of()) {
                server.rows("DROP PUBLICATION " + PgSql.name(publication.name()));
                removed.add("publication " + publication.name());
            }
        }
        return removed;
    }

    private CatalogReader catalog(PostgresConnections server, Map<String, String> notes) {
        return new CatalogReader(server, names, settings.filter(), notes);
    }

    private WalStartup opener(PostgresConnections server, CatalogReader catalog) {
        return new WalStartup(settings, server, names, catalog, madeSlot);
    }

    @Override
    public SourceIdentity identify() {
        try (PostgresConnections server = new PostgresConnections(primary.find())) {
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
        return PostgresMonitor.start(primary, names);
    }
}
