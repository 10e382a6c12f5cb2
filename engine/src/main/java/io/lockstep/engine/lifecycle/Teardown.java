package io.lockstep.engine.lifecycle;

import io.lockstep.config.Settings;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.model.source.Lease;
import io.lockstep.model.source.Source;
import io.lockstep.model.source.SourceIdentity;
import io.lockstep.store.OffsetStore;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.consistent.ViewPublisher;
import io.lockstep.writer.table.ClickHouseDdl;
import io.lockstep.writer.table.ReplicaCatalog;
import io.lockstep.writer.table.ShadowsAndTrash;
import io.lockstep.writer.table.TableOwnership;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds and removes what a pipeline has in ClickHouse besides its replica. Other pipelines may share the databases. */
public record Teardown(Settings settings) {
    /**
     * What a pipeline has in ClickHouse.
     *
     * @param trash its tables there that would expire
     * @param kept its tables there that never expire, since their rows exist nowhere else
     * @param shared whether another pipeline or a sink has state in the same database
     */
    public record Remains(
            boolean state,
            boolean views,
            List<TableId> trash,
            List<TableId> shadows,
            List<TableId> kept,
            List<TableId> replica,
            boolean shared) {}

    /** Changes nothing. */
    public Remains find() {
        try (ClickHouse clickHouse = new ClickHouse(settings.clickHouse())) {
            return find(clickHouse, new OffsetStore(clickHouse, settings));
        }
    }

    /** Removes the state, the views, the trash and the shadow tables of a stopped pipeline, and returns what it had. */
    public Remains remove(Source source) {
        SourceIdentity now = source.identify();
        return remove(LeaderElection.leadStopped(
                settings, source::tryLock, (clickHouse, store) -> SourceCheck.require(store, settings, source, now)));
    }

    /** The same where the source is gone. Its address is then all that tells this pipeline from another of its name. */
    public Remains removeWithoutSource() {
        return remove(LeaderElection.leadStopped(
                settings, () -> Optional.of(new NoLock()), (clickHouse, store) -> store.source()
                        .map(SourceIdentity::description)
                        .filter(Predicate.not(this::namesSource))
                        .ifPresent(other -> {
                            throw new Problem.Refusal("The pipeline '" + settings.name() + "' replicates " + other
                                    + ", and not " + settings.source()
                                    + ". Its state stays. Correct the name or the source's address.");
                        })));
    }

    private boolean namesSource(String description) {
        return settings.source().addresses().stream()
                .anyMatch(address -> description.matches("(?s).* " + Pattern.quote(address.toString()) + "( .*)?"));
    }

    /** The state goes last, so that a removal that breaks off leaves a pipeline that can run, or be removed again. */
    private Remains remove(Leadership leader) {
        try (leader;
                ViewPublisher views = new ViewPublisher(
                        leader.clickHouse(), settings, leader.store().epoch())) {
            ClickHouse clickHouse = leader.clickHouse();
            Remains found = find(clickHouse, leader.store());
            ClickHouseDdl ddl = new ClickHouseDdl(settings.layout().cluster());
            ShadowsAndTrash hidden = new ShadowsAndTrash(new ReplicaCatalog(clickHouse), settings);
            views.dropAll();
            found.trash().forEach(table -> ddl.drop(table).run(clickHouse));
            for (TableId shadow : found.shadows()) {
                (keepsShadows() ? hidden.trashPermanently(shadow) : List.of(ddl.drop(shadow)))
                        .forEach(step -> step.run(clickHouse));
            }
            leader.store().remove();
            leader.fence().shut();
            leader.lease().remove();
            return found;
        }
    }

    /** Where old rows are kept, a shadow table may have some that its live table has missed. */
    public boolean keepsShadows() {
        return settings.history() != null || settings.policies().keepsRows();
    }

    private Remains find(ClickHouse clickHouse, OffsetStore store) {
        String stateDatabase = settings.clickHouse().stateDatabase();
        Set<String> pipelines = new HashSet<>(store.pipelines());
        boolean state = pipelines.remove(settings.name());
        boolean shared = !pipelines.isEmpty()
                || new ReplicaCatalog(clickHouse)
                        .uuid(new TableId(stateDatabase, "sink_state"))
                        .isPresent();
        Set<TableId> own = new HashSet<>(new TableOwnership(settings).tables(clickHouse));
        // A table that was replaced before a pipeline had marked it names no owner.
        Predicate<TableId> isOwn =
                table -> own.contains(table) || (!shared && table.namespace().equals(stateDatabase + "_trash"));
        ShadowsAndTrash hidden = new ShadowsAndTrash(new ReplicaCatalog(clickHouse), settings);
        List<TableId> trash = sorted(hidden.trashed().stream().filter(isOwn));
        List<TableId> kept = sorted(hidden.kept().stream().filter(isOwn));
        List<TableId> shadows = sorted(hidden.shadows());
        Stream.of(trash, kept, shadows).flatMap(List::stream).forEach(own::remove);
        try (ViewPublisher views = new ViewPublisher(clickHouse, settings, store.epoch())) {
            return new Remains(state, views.exist(), trash, shadows, kept, sorted(own.stream()), shared);
        }
    }

    private static List<TableId> sorted(Stream<TableId> tables) {
        return tables.sorted(Comparator.comparing(TableId::toString)).toList();
    }

    /** Leaves it to the lease in ClickHouse to keep other processes out, as behind a pooler. */
    private record NoLock() implements Lease {
        @Override
        public String server() {
            return "";
        }

        @Override
        public void confirm() {}

        @Override
        public void close() {}
    }
}
