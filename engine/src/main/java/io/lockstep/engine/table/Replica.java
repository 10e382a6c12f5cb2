package io.lockstep.engine.table;

import io.lockstep.config.Settings;
import io.lockstep.model.TableId;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.plan.Planner;
import io.lockstep.writer.rows.ReplicaRows;
import io.lockstep.writer.table.ClickHouseDdl;
import io.lockstep.writer.table.KeptTables;
import io.lockstep.writer.table.ReplicaCatalog;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.table.ShadowsAndTrash;
import io.lockstep.writer.table.TableOwnership;
import io.lockstep.writer.table.Upkeep;
import io.lockstep.writer.type.ClickHouseDialect;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** The ClickHouse side of a pipeline: the writer module's tools, built on one connection pool. */
public record Replica(
        ClickHouse clickHouse,
        ClickHouseDialect dialect,
        ReplicaCatalog catalog,
        Planner planner,
        ClickHouseDdl ddl,
        ReplicaRows rows,
        ShadowsAndTrash trash,
        TableOwnership ownership) {

    public static Replica of(ClickHouse clickHouse, Settings settings) {
        ClickHouseDialect dialect = clickHouse.dialect(settings.layout());
        ReplicaCatalog catalog = new ReplicaCatalog(clickHouse);
        return new Replica(
                clickHouse,
                dialect,
                catalog,
                new Planner(dialect),
                new ClickHouseDdl(settings.layout().cluster()),
                new ReplicaRows(clickHouse, dialect),
                new ShadowsAndTrash(catalog, settings),
                new TableOwnership(settings));
    }

    public Optional<ReplicaTable> describe(TableId name) {
        return Optional.ofNullable(describe(List.of(name)).get(name));
    }

    /** Those that exist. Throws a refusal if one is another pipeline's. */
    public Map<TableId, ReplicaTable> describe(List<TableId> names) {
        Map<TableId, ReplicaTable> found = new HashMap<>();
        find(names).forEach((name, table) -> found.put(name, table.get()));
        return found;
    }

    /** The same, but a table that Lockstep must not write throws only when it is asked for. */
    public Map<TableId, Supplier<ReplicaTable>> find(List<TableId> names) {
        Map<TableId, Supplier<ReplicaTable>> found = catalog.find(names);
        found.replaceAll((name, parse) -> () -> {
            ReplicaTable table = parse.get();
            ownership.refuseIfForeign(table);
            return table;
        });
        return found;
    }

    /** Empty also if it is another pipeline's. */
    public Optional<ReplicaTable> describeOwn(TableId name) {
        return catalog.describeOwn(name, ownership);
    }

    /** Mends what belongs to the tables in ClickHouse, and that no journal covers. */
    public void mend(Consumer<String> warnings) {
        new Upkeep(clickHouse, ownership, trash).run(warnings);
    }

    public KeptTables keptTables() {
        return new KeptTables(catalog, ddl, ownership, trash);
    }

    public void create(ReplicaTable design) {
        ddl.create(ownership.marked(design)).run(clickHouse);
    }
}
