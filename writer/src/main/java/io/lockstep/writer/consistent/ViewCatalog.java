package io.lockstep.writer.consistent;

import static io.lockstep.writer.sql.Sql.literal;
import static io.lockstep.writer.sql.Sql.quote;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import io.lockstep.config.ConsistentSettings;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.insert.TargetTable;
import io.lockstep.writer.sql.Sql;
import io.lockstep.writer.table.ClickHouseDdl;
import io.lockstep.writer.table.ReplicaCatalog;
import io.lockstep.writer.type.ReplicaColumn;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** One pipeline's clones and views. What exists is read from ClickHouse, so a crash leaves nothing to recover. */
final class ViewCatalog {
    private static final String CLONE = "Clone for ";

    private final ClickHouse clickHouse;
    private final String database;
    private final String owner;
    private final String markPrefix;
    private final Map<TableId, Clone> clones = new ConcurrentHashMap<>();
    /** The digest of each view's query. It is empty for a table or view that is someone else's. */
    private final Map<TableId, String> views = new ConcurrentHashMap<>();

    ViewCatalog(ClickHouse clickHouse, TableId cutTable) {
        this.clickHouse = clickHouse;
        this.database = cutTable.namespace();
        this.owner = CLONE + quote(cutTable) + ": ";
        this.markPrefix = Clone.digest(owner) + ":";
    }

    void load() {
        List<TableId> names = clickHouse
                .column("SELECT name FROM system.tables WHERE database = " + literal(database)
                        + " AND startsWith(comment, " + literal(owner) + ")")
                .stream()
                .map(name -> new TableId(database, name))
                .toList();
        clones.keySet().retainAll(Set.copyOf(names));
        describe(names.stream().filter(name -> !clones.containsKey(name)).toList());
        loadViews();
    }

    Collection<Clone> clones() {
        return clones.values();
    }

    boolean isTaken(TableId view) {
        return "".equals(views.get(view));
    }

    /** A clone that can take this table's parts, which is created if there is none. From any thread. */
    Clone cloneFor(TargetTable target) {
        TableId replica = target.table().name();
        String engine =
                clickHouse.column("SELECT engine_full FROM system.tables WHERE " + Sql.isTable(replica)).stream()
                        .findFirst()
                        .orElseThrow(() -> new Problem.Outage(replica + " vanished from ClickHouse just now.", null));
        String definition = Clone.definition(target, engine);
        String design = Clone.digest(definition);
        TableId view = ConsistentSettings.viewOf(replica);
        return clones.values().stream()
                .filter(clone -> clone.design().equals(design) && clone.view().equals(view))
                .min(Comparator.comparing(clone -> clone.name().name()))
                .orElseGet(() -> {
                    TableId name = Clone.newName(database, replica);
                    clickHouse.execute(Clone.create(name, replica, definition, owner));
                    return describe(List.of(name)).get(0);
                });
    }

    /**
     * The work that makes each view read the published cut, and the next one too. A view goes if the cut has no clone
     * for it.
     *
     * @param kept the clones that a view may read
     */
    List<Runnable> viewChanges(Collection<Clone> kept, Set<TableId> published, Set<TableId> next, ViewQuery text) {
        Map<TableId, WantedView> wanted = new HashMap<>();
        kept.stream()
                .sorted(Comparator.comparing(clone -> clone.name().name()))
                .collect(groupingBy(Clone::view))
                .forEach((view, its) -> among(its, published).ifPresent(current -> {
                    List<ReplicaColumn> columns =
                            shared(current, among(its, next).orElse(current));
                    String digest = Clone.digest(text.of(columns, its, ""));
                    wanted.put(view, new WantedView(digest, text.of(columns, its, markPrefix + digest)));
                }));
        if (changesTo(wanted).isEmpty()) {
            return List.of();
        }
        // Someone may have put a table in a view's place, and CREATE OR REPLACE would drop it.
        loadViews();
        return changesTo(wanted);
    }

    /** Views first, since they are found through their clones. */
    void dropAll() {
        changesTo(Map.of()).forEach(Runnable::run);
        List.copyOf(clones()).forEach(this::drop);
    }

    /** Drops a replica table's view and clones, whichever pipeline made them. */
    static void withdraw(ClickHouse clickHouse, TableId replica) {
        TableId view = ConsistentSettings.viewOf(replica);
        String ofView = ": " + literal(view.namespace()) + " " + literal(view.name()) + " ";
        for (List<String> row : clickHouse.rows("SELECT database, name FROM system.tables WHERE startsWith(comment, "
                + literal(CLONE) + ") AND position(comment, " + literal(ofView) + ") > 0")) {
            if (clickHouse.hasRows("SELECT 1 FROM system.tables WHERE " + Sql.isTable(view)
                    + " AND position(as_select, " + literal(row.get(1)) + ") > 0")) {
                clickHouse.execute("DROP VIEW IF EXISTS " + quote(view));
            }
            clickHouse.execute("DROP TABLE IF EXISTS " + quote(new TableId(row.get(0), row.get(1))));
        }
    }

    /** Not SYNC, which would wait for its readers. */
    void drop(Clone clone) {
        clickHouse.execute("DROP TABLE IF EXISTS " + quote(clone.name()));
        clones.remove(clone.name());
    }

    private record WantedView(String digest, String query) {}

    private List<Runnable> changesTo(Map<TableId, WantedView> wanted) {
        List<Runnable> changes = new ArrayList<>();
        wanted.forEach((view, definition) -> {
            if (!isTaken(view) && !definition.digest().equals(views.get(view))) {
                changes.add(() -> define(view, definition));
            }
        });
        views.forEach((view, digest) -> {
            if (!digest.isEmpty() && !wanted.containsKey(view)) {
                changes.add(() -> {
                    clickHouse.execute("DROP VIEW IF EXISTS " + quote(view));
                    views.remove(view);
                });
            }
        });
        return changes;
    }

    private void define(TableId view, WantedView definition) {
        ClickHouseDdl ddl = new ClickHouseDdl(null);
        ddl.createDatabase(view.namespace()).run(clickHouse);
        ddl.view(view, definition.query()).run(clickHouse);
        views.put(view, definition.digest());
    }

    private void loadViews() {
        String databases = clones().stream()
                .map(clone -> ", " + literal(clone.view().namespace()))
                .distinct()
                .collect(joining());
        List<List<String>> rows = clickHouse.rows("SELECT database, name, extract(as_select, "
                + literal(markPrefix + "([0-9a-f-]+)") + ") FROM system.tables WHERE database IN (''"
                + databases + ")");
        views.clear();
        rows.forEach(row -> views.put(new TableId(row.get(0), row.get(1)), row.get(2)));
    }

    private List<Clone> describe(List<TableId> names) {
        List<Clone> found = new ReplicaCatalog(clickHouse)
                .describe(names).values().stream()
                        .map(table -> Clone.of(table, owner))
                        .toList();
        found.forEach(clone -> clones.put(clone.name(), clone));
        return found;
    }

    private static Optional<Clone> among(List<Clone> clones, Set<TableId> names) {
        return clones.stream().filter(clone -> names.contains(clone.name())).findFirst();
    }

    /** Without the columns that are about to go, so that {@code SELECT *} works on both sides of the change. */
    private static List<ReplicaColumn> shared(Clone current, Clone next) {
        List<ReplicaColumn> staying = current.columns().stream()
                .filter(column -> next.column(column.name()).isPresent())
                .toList();
        return staying.isEmpty() ? current.columns() : staying;
    }
}
