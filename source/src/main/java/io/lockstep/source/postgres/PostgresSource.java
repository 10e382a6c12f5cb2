package io.lockstep.source.postgres;

import static java.util.Objects.requireNonNull;

import io.lockstep.config.Settings;
import io.lockstep.model.Finding;
import io.lockstep.model.Position;
import io.lockstep.model.Problem;
import io.lockstep.model.source.Feed;
import io.lockstep.model.source.Lease;
import io.lockstep.model.source.Monitor;
import io.lockstep.model.source.Source;
import io.lockstep.model.source.SourceIdentity;
import io.lockstep.model.source.Start;
import io.lockstep.model.source.TableReader;
import io.lockstep.source.common.Primary;
import io.lockstep.source.postgres.Table.Coverage;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A database on PostgreSQL 14 or later, followed through a logical replication slot with pgoutput. */
public final class PostgresSource implements Source {
    private static final Logger LOG = LoggerFactory.getLogger(PostgresSource.class);

    private final Settings settings;
    private final Names names;
    private final Primary primary;
    private final AtomicBoolean madeSlot = new AtomicBoolean();

    public PostgresSource(Settings settings) {
        this.settings = settings;
        this.names = Names.of(settings);
        this.primary = new Primary(settings.source(), Server::rank);
    }

    @Override
    public List<Finding> check() {
        try (Server server = new Server(primary.find())) {
            new Slot(server, names).state();
            return Preflight.check(
                    server, names, settings.filter(), catalog(server, Map.of()).read());
        }
    }

    @Override
    public List<TableSurvey> survey() {
        try (Server server = new Server(primary.find())) {
            CatalogReader.Reading catalog = catalog(server, Map.of()).read();
            Map<Long, TableReader.Size> sizes =
                    PostgresReader.sizes(server, catalog.tables().values());
            return catalog.tables().values().stream()
                    .filter(table ->
                            catalog.publications().own() || table.published().coverage() != Coverage.NOTHING)
                    .map(table -> survey(table, requireNonNull(sizes.get(table.oid()))))
                    .toList();
        }
    }

    private TableSurvey survey(Table table, TableReader.Size size) {
        List<String> remarks = Preflight.costs(table, settings.filter()).stream()
                .map(Finding::problem)
                .toList();
        return new TableSurvey(table.shape(settings.filter()), size.rows(), size.bytes(), remarks);
    }

    @Override
    public Optional<Lease> tryLock() {
        Server server = new Server(primary.find());
        try {
            return AdvisoryLock.tryLock(server, settings.name());
        } catch (RuntimeException e) {
            server.close();
            throw e;
        }
    }

    @Override
    public Feed open(Start start) {
        Server server = new Server(primary.find());
        try {
            CatalogReader catalog = catalog(server, start.notes());
            CatalogReader.Reading reading = catalog.read();
            // It may be one only for the length of a switch-over.
            Preflight.unusableStandby(server, names, reading.publications()).ifPresent(standby -> {
                throw new Problem.Outage(standby.toString(), null);
            });
            List<Finding> findings = Preflight.check(server, names, settings.filter(), reading);
            Preflight.refuseErrors(findings);
            findings.forEach(finding -> LOG.warn("{}", finding));
            return new PostgresFeed(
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
        LogPosition wanted = LogPosition.of(new Position(request));
        if (wanted.within() != null) {
            throw new Problem.Refusal("The position " + request + " lies inside a transaction. Give its lsn alone.");
        }
        try (Server server = new Server(primary.find())) {
            Optional<String> gap =
                    opener(server, catalog(server, Map.of())).gap(wanted, new Slot(server, names).state());
            if (gap.isPresent()) {
                throw new Problem.Refusal(gap.get() + ". Choose a position between the slot's and the end of the log.");
            }
        }
        return new Jump(
                wanted.position(),
                current == null || wanted.lsn().isAfter(LogPosition.of(current).lsn()));
    }

    @Override
    public List<String> teardown(Map<String, String> notes) {
        List<String> removed = new ArrayList<>();
        try (Server server = new Server(primary.find())) {
            Slot slot = new Slot(server, names);
            Publications publications = server.use(connection -> Publications.read(connection, names));
            if (slot.state().isPresent() && !madeSlot.get()) {
                SlotNotes.requireOwn(slot, names, publications, notes, !notes.isEmpty());
            }
            // Behind a pooler no lock shows that the pipeline has stopped.
            if (server.facts().pooled()
                    && slot.state().filter(state -> state.reader() != 0).isPresent()) {
                throw new Problem.Refusal(slot + " is in use. Stop the pipeline and its standbys first.");
            }
            if (slot.claim().isPresent()) {
                slot.drop();
                removed.add("replication slot " + names.slot());
            }
            if (new KeyGuard(server, names).remove()) {
                removed.add("event trigger " + names.guard());
            }
            for (Publications.Publication publication :
                    publications.own() ? publications.all() : List.<Publications.Publication>of()) {
                server.rows("DROP PUBLICATION " + Sql.name(publication.name()));
                removed.add("publication " + publication.name());
            }
        }
        return removed;
    }

    private CatalogReader catalog(Server server, Map<String, String> notes) {
        return new CatalogReader(server, names, settings.filter(), notes);
    }

    private Opener opener(Server server, CatalogReader catalog) {
        return new Opener(settings, server, names, catalog, madeSlot);
    }

    @Override
    public SourceIdentity identify() {
        try (Server server = new Server(primary.find())) {
            return identity(server);
        }
    }

    static SourceIdentity identity(Server server) {
        Cells row = server.row("SELECT system_identifier, current_database() FROM pg_control_system()");
        return new SourceIdentity(
                "database " + row.text(1) + " of " + server,
                Set.of(row.text(0) + "/" + row.text(1)),
                server.facts().started());
    }

    @Override
    public Set<String> idsIn(Position position) {
        String cluster = LogPosition.of(position).origin().split("-", 2)[0];
        return cluster.isEmpty()
                ? Set.of()
                : Set.of(cluster + "/" + settings.source().database());
    }

    @Override
    public Monitor monitor() {
        return PostgresMonitor.start(primary, names);
    }
}
