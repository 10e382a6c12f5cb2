package io.lockstep.engine;

import io.lockstep.config.Settings;
import io.lockstep.model.TableId;
import io.lockstep.writer.Adoption;
import io.lockstep.writer.Attic;
import io.lockstep.writer.Catalog;
import io.lockstep.writer.ClickHouse;
import io.lockstep.writer.Ddl;
import io.lockstep.writer.Dialect;
import io.lockstep.writer.Ownership;
import io.lockstep.writer.Planner;
import io.lockstep.writer.ReplicaRows;
import io.lockstep.writer.ReplicaTable;
import io.lockstep.writer.Server;
import io.lockstep.writer.Views;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The writer's parts, built on one connection pool. */
record Replica(
        ClickHouse clickHouse,
        Dialect dialect,
        Catalog catalog,
        Planner planner,
        Ddl ddl,
        ReplicaRows rows,
        Attic attic,
        Ownership ownership) {

    static Replica of(ClickHouse clickHouse, Settings settings) {
        Dialect dialect = new Dialect(Server.of(clickHouse), settings.layout());
        Catalog catalog = new Catalog(clickHouse);
        return new Replica(
                clickHouse,
                dialect,
                catalog,
                new Planner(dialect),
                new Ddl(settings.layout().cluster()),
                new ReplicaRows(clickHouse, dialect),
                new Attic(catalog, settings),
                new Ownership(settings));
    }

    Optional<ReplicaTable> describe(TableId name) {
        return Optional.ofNullable(describe(List.of(name)).get(name));
    }

    /** Those that exist. Throws a refusal if one is another pipeline's. */
    Map<TableId, ReplicaTable> describe(List<TableId> names) {
        Map<TableId, ReplicaTable> found = catalog.describe(names);
        found.values().forEach(ownership::require);
        return found;
    }

    void create(ReplicaTable design) {
        ddl.create(ownership.marked(design)).run(clickHouse);
    }

    ReplicaTable.Imprint imprint(ReplicaTable table) {
        return table.imprint(dialect.layout().binary());
    }

    Views views() {
        return new Views(catalog, rows);
    }

    Adoption adoption() {
        return new Adoption(planner, rows);
    }
}
