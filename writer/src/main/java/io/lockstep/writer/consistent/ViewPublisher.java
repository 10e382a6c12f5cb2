package io.lockstep.writer.consistent;

import static io.lockstep.writer.sql.Sql.literal;
import static io.lockstep.writer.sql.Sql.quote;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import io.lockstep.config.ConsistentSettings;
import io.lockstep.config.Settings;
import io.lockstep.model.Position;
import io.lockstep.model.TableId;
import io.lockstep.model.concurrent.Threads;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.insert.TargetTable;
import io.lockstep.writer.sql.Sql;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;

/**
 * Makes cuts, publishes them, and drops what no reader needs any more. No step changes what a published cut holds, so
 * any of them may fail, or arrive late. One thread calls it, and calls {@link #open} first and after any failure.
 */
public final class ViewPublisher implements AutoCloseable {
    private static final int THREADS = 4;
    private static final int MOST_ACTIONS = 500;
    private static final int CUTS_KEPT = 30;
    private static final Duration LEAST_PATIENCE = Duration.ofSeconds(5);
    private static final Duration MOST_PATIENCE = Duration.ofMinutes(10);
    /** The views count in whole seconds. */
    private static final Duration MARGIN = Duration.ofSeconds(2);

    private final ClickHouse clickHouse;
    private final CutTable cuts;
    private final ViewCatalog catalog;
    private final ExecutorService pool = Executors.newFixedThreadPool(THREADS, Threads.named("views"));
    private final ExecutorService dropper = Executors.newSingleThreadExecutor(Threads.named("views"));
    private final Map<TargetTable, Clone> cloneOf = new ConcurrentHashMap<>();
    private ViewQuery text;
    /** Dropping a part costs as much as attaching it, and the stream need not wait for that. */
    private Future<?> dropping = CompletableFuture.completedFuture(null);

    private Map<Partition, Attached> attached = Map.of();
    private Map<TableId, List<Long>> prepared = Map.of();
    private Map<TableId, List<Long>> published = Map.of();
    private Set<TableId> publishedViews = Set.of();
    /** By clone or part, the {@link System#nanoTime} at which it was first seen to be in no cut. */
    private Map<Object, Long> unusedSince = Map.of();

    private record Part(TableId table, String partition, String name, long number) {}

    private record Partition(TableId cloneName, String id) {}

    /** The parts of a clone that were made from these parts of the replica table with this UUID. */
    private record Attached(String uuid, Set<Part> from, List<Part> parts) {}

    public ViewPublisher(ClickHouse clickHouse, Settings settings, long epoch) {
        this.clickHouse = clickHouse;
        this.cuts = new CutTable(clickHouse, settings, epoch);
        this.catalog = new ViewCatalog(clickHouse, cuts.name());
        // An old cut holds rows that were deleted since, and those must be gone within the trash's retention.
        Duration patience = Collections.min(List.of(
                settings.consistent().interval().multipliedBy(CUTS_KEPT),
                settings.policies().trashRetention().dividedBy(3),
                MOST_PATIENCE));
        this.text = new ViewQuery(cuts.subquery(), Collections.max(List.of(patience, LEAST_PATIENCE)), false);
    }

    /** Reads what exists, and returns the commit time of the published cut. */
    public Optional<Instant> open() {
        cloneOf.clear();
        attached = Map.of();
        prepared = Map.of();
        boolean defers = clickHouse.hasRows("SELECT 1 FROM system.settings WHERE name = 'apply_prewhere_after_final'");
        text = new ViewQuery(text.cut(), text.patience(), defers);
        cuts.create();
        load();
        return cuts.committed();
    }

    /** Whether the published cut has this replica table. */
    public boolean shows(TableId replica) {
        return publishedViews.contains(ConsistentSettings.viewOf(replica));
    }

    /** Whether someone else's table or view had the name of this replica table's view, when that was last looked at. */
    public boolean isTaken(TableId replica) {
        return catalog.isTaken(ConsistentSettings.viewOf(replica));
    }

    /** Makes a cut of these tables, to which nothing may be written meanwhile. Unchanged partitions cost nothing. */
    public void prepare(List<TargetTable> targets) {
        cloneOf.keySet().retainAll(Set.copyOf(targets));
        runAll(targets.stream()
                .filter(target -> !cloneOf.containsKey(target))
                .map(target -> () -> cloneOf.put(target, catalog.cloneFor(target))));
        List<TableId> clones = cloneOf.values().stream().map(Clone::name).toList();
        // Early, so that a query which has the view's old text is done with it by the time of the new cut.
        runAll(catalog.viewChanges(catalog.clones(), published.keySet(), Set.copyOf(clones), text).stream());

        List<Part> before =
                parts(Stream.concat(clones.stream(), targets.stream().map(target -> target.table()
                                .name()))
                        .toList());
        Set<Part> known = Set.copyOf(before);
        Map<TableId, List<Part>> byTable = before.stream().collect(groupingBy(Part::table));
        Map<Partition, Attached> next = new HashMap<>();
        List<Runnable> attaches = new ArrayList<>();
        cloneOf.forEach((target, clone) -> attaches.addAll(
                plan(target, clone, byTable.getOrDefault(target.table().name(), List.of()), known, next)));
        if (!attaches.isEmpty()) {
            runAll(attaches.stream());
            for (Part part : parts(clones)) {
                if (!known.contains(part)) {
                    Optional.ofNullable(next.get(new Partition(part.table(), part.partition())))
                            .ifPresent(partition -> partition.parts().add(part));
                }
            }
        }
        Map<TableId, List<Long>> numbers = clones.stream().collect(toMap(name -> name, name -> new ArrayList<>()));
        next.values().stream()
                .flatMap(partition -> partition.parts().stream())
                .forEach(part -> requireNonNull(numbers.get(part.table())).add(part.number()));
        attached = next;
        prepared = numbers;
    }

    /** Shows readers the cut that was prepared last, and creates, replaces and drops views to match it. */
    public void publish(Position position, Instant committed) {
        cuts.insert(prepared, position, committed);
        published(prepared);
        defineViews(catalog.clones());
    }

    /** Drops the parts and clones that no query can still ask for, and restores views that someone has changed. */
    public void tidy() {
        Future<?> last = dropping;
        if (!last.isDone()) {
            return;
        }
        dropping = CompletableFuture.completedFuture(null);
        Threads.await(last);
        load();
        long now = System.nanoTime();
        Map<Object, Long> unused = new HashMap<>();
        List<Clone> clones = List.copyOf(catalog.clones());
        clones.stream()
                .filter(clone -> !published.containsKey(clone.name()) && !prepared.containsKey(clone.name()))
                .forEach(clone -> unused.put(clone, unusedSince.getOrDefault(clone, now)));
        Map<TableId, Set<Long>> used = new HashMap<>();
        Stream.of(published, prepared)
                .forEach(cut -> cut.forEach((clone, numbers) ->
                        used.computeIfAbsent(clone, none -> new HashSet<>()).addAll(numbers)));
        List<Part> parts = parts(clones.stream().map(Clone::name).toList());
        parts.stream()
                .filter(part -> !used.getOrDefault(part.table(), Set.of()).contains(part.number()))
                .forEach(part -> unused.put(part, unusedSince.getOrDefault(part, now)));
        unusedSince = unused;

        long longest = text.patience().plus(MARGIN).toNanos();
        Set<Object> expired = unused.keySet().stream()
                .filter(each -> now - unused.getOrDefault(each, now) > longest)
                .collect(toSet());
        defineViews(clones.stream().filter(clone -> !expired.contains(clone)).toList());
        runAll(clones.stream().filter(expired::contains).map(clone -> () -> catalog.drop(clone)));
        Set<TableId> left = catalog.clones().stream().map(Clone::name).collect(toSet());
        Map<TableId, List<String>> drops = parts.stream()
                .filter(part -> expired.contains(part) && left.contains(part.table()))
                .collect(groupingBy(Part::table, mapping(part -> "DROP PART " + literal(part.name()), toList())));
        dropping = dropper.submit(
                () -> drops.forEach((clone, actions) -> alter(clone, actions).forEach(Runnable::run)));
    }

    /** Drops a replica table's view with all that it holds, whichever pipeline made it. The next cut makes a new one. */
    public static void withdraw(ClickHouse clickHouse, TableId replica) {
        ViewCatalog.withdraw(clickHouse, replica);
    }

    /** The same for this pipeline, which must call {@link #open} next. */
    public void withdraw(TableId replica) {
        withdraw(clickHouse, replica);
    }

    /** Whether the pipeline has any views, or traces of them. It needs no {@link #open}. */
    public boolean exist() {
        return clickHouse.hasRows("SELECT 1 FROM system.tables WHERE " + Sql.isTable(cuts.name()));
    }

    /** Removes every trace of the pipeline's views, if it ever had any. It needs no {@link #open}. */
    public void dropAll() {
        if (exist()) {
            catalog.load();
            catalog.dropAll();
            cuts.drop();
        }
    }

    @Override
    public void close() {
        pool.shutdownNow();
        dropper.shutdownNow();
    }

    private void load() {
        catalog.load();
        published(cuts.parts());
        Set<Clone> existing = Set.copyOf(catalog.clones());
        cloneOf.values().retainAll(existing);
    }

    private void published(Map<TableId, List<Long>> cut) {
        published = cut;
        publishedViews = catalog.clones().stream()
                .filter(clone -> cut.containsKey(clone.name()))
                .map(Clone::view)
                .collect(toSet());
    }

    private void defineViews(Collection<Clone> kept) {
        runAll(catalog.viewChanges(kept, published.keySet(), prepared.keySet(), text).stream());
    }

    /** Adds the table's partitions to the next cut, and returns the statements for those that have changed. */
    private List<Runnable> plan(
            TargetTable target, Clone clone, List<Part> live, Set<Part> existing, Map<Partition, Attached> next) {
        String uuid = target.table().uuid();
        List<String> actions = new ArrayList<>();
        live.stream().collect(groupingBy(Part::partition, toSet())).forEach((id, from) -> {
            Partition partition = new Partition(clone.name(), id);
            Attached last = attached.get(partition);
            if (last != null
                    && last.uuid().equals(uuid)
                    && last.from().equals(from)
                    && existing.containsAll(last.parts())) {
                next.put(partition, last);
            } else {
                next.put(partition, new Attached(uuid, from, new ArrayList<>()));
                actions.add("ATTACH PARTITION ID " + literal(id) + " FROM "
                        + quote(target.table().name()));
            }
        });
        return alter(clone.name(), actions);
    }

    private List<Runnable> alter(TableId table, List<String> actions) {
        List<Runnable> statements = new ArrayList<>();
        for (int from = 0; from < actions.size(); from += MOST_ACTIONS) {
            String some = String.join(", ", actions.subList(from, Math.min(actions.size(), from + MOST_ACTIONS)));
            statements.add(() -> clickHouse.execute("ALTER TABLE " + quote(table) + " " + some));
        }
        return statements;
    }

    private List<Part> parts(List<TableId> tables) {
        if (tables.isEmpty()) {
            return List.of();
        }
        String names = tables.stream()
                .map(table -> "(" + literal(table.namespace()) + ", " + literal(table.name()) + ")")
                .collect(joining(", ", "[", "]"));
        return clickHouse
                .rows("SELECT database, table, partition_id, name, data_version FROM system.parts"
                        + " WHERE (database, table) IN " + names + " AND active AND rows > 0")
                .stream()
                .map(row -> new Part(
                        new TableId(row.get(0), row.get(1)), row.get(2), row.get(3), Long.parseLong(row.get(4))))
                .toList();
    }

    /** Runs them all, even if one fails. */
    private void runAll(Stream<Runnable> tasks) {
        Threads.await(CompletableFuture.allOf(
                tasks.map(task -> CompletableFuture.runAsync(task, pool)).toArray(CompletableFuture<?>[]::new)));
    }
}
