package io.lockstep.writer;

import static io.lockstep.writer.Sql.quote;

import io.lockstep.config.ClickHouseSettings;
import io.lockstep.config.Secret;
import io.lockstep.model.Row;
import io.lockstep.model.TableId;
import io.lockstep.model.TableShape;
import io.lockstep.testkit.ClickHouseServer;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** The one real ClickHouse of this module's tests. Each table gets a new name, so that no test sees another's. */
final class Warehouse {
    static final ClickHouseServer SERVER = ClickHouseServer.start();
    static final ClickHouse CLIENT = new ClickHouse(settings(SERVER.port(), SERVER.password()));
    static final Dialect DIALECT = new Dialect(Server.of(CLIENT), Shapes.LAYOUT);
    static final Planner PLANNER = new Planner(DIALECT);
    static final ReplicaRows ROWS = new ReplicaRows(CLIENT, DIALECT);

    static {
        SERVER.sql("CREATE DATABASE replica");
    }

    private Warehouse() {}

    static ClickHouseSettings settings(int port, String password) {
        return new ClickHouseSettings(
                SERVER.host(), port, false, SERVER.user(), new Secret(password), Map.of(), "lockstep", false, null);
    }

    static TableId newName() {
        return new TableId("replica", "t `" + UUID.randomUUID());
    }

    static ReplicaTable create(TableShape shape) {
        return create(PLANNER.design(newName(), shape));
    }

    static ReplicaTable create(ReplicaTable design) {
        TableId name = newName();
        new Ddl(null).create(design.named(name)).run(CLIENT);
        return describe(name);
    }

    /** A table that someone else made, from what follows the name in its CREATE TABLE. */
    static ReplicaTable create(String definition) {
        TableId name = newName();
        CLIENT.execute("CREATE TABLE " + quote(name) + " " + definition);
        return describe(name);
    }

    static ReplicaTable describe(TableId name) {
        return new Catalog(CLIENT).describe(List.of(name)).get(name);
    }

    /** Runs each step twice, as a crash between a step and its journal entry does. */
    static ReplicaTable apply(Plan.InPlace plan) {
        for (Step step : plan.steps()) {
            step.run(CLIENT);
            step.run(CLIENT);
        }
        return describe(plan.result().name());
    }

    static Target target(TableShape shape, ReplicaTable table) {
        return new Target(shape, table, DIALECT, null);
    }

    /** Row {@code i} gets the row id {@code i}. */
    static void load(Target target, long version, List<Row> rows) {
        ROWS.load(target, sink -> {
            for (int i = 0; i < rows.size(); i++) {
                sink.accept(rows.get(i), Stamp.live(version, new RowId(0, i)));
            }
        });
    }

    /** The rows that FINAL shows, in the table's order, with a bar between values. */
    static List<String> select(String expressions, ReplicaTable table) {
        String sql = "SELECT " + expressions + " FROM " + quote(table.name()) + " FINAL ORDER BY "
                + String.join(", ", table.engine().orderBy());
        return CLIENT.rows(sql).stream().map(row -> String.join("|", row)).toList();
    }
}
