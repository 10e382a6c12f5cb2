package io.lockstep.engine;

import io.lockstep.config.ConfigLoader;
import io.lockstep.config.Settings;
import io.lockstep.model.Column;
import io.lockstep.model.ColumnType;
import io.lockstep.model.TableId;
import io.lockstep.model.TableShape;
import io.lockstep.store.OffsetStore;
import io.lockstep.testkit.ClickHouseProxy;
import io.lockstep.testkit.ClickHouseServer;
import io.lockstep.writer.ClickHouse;
import io.lockstep.writer.Target;
import java.util.List;
import java.util.Map;

/** An empty, real ClickHouse behind a proxy, with one replica table. The server is shared by this module's tests. */
final class Warehouse implements AutoCloseable {
    static final ClickHouseServer SERVER = ClickHouseServer.start();
    static final TableId TABLE = new TableId("app", "t");
    static final TableShape SHAPE = new TableShape(
            TABLE,
            List.of(
                    new Column("id", new ColumnType.Int(32, true), false),
                    new Column("v", new ColumnType.Int(32, true), false)),
            List.of("id"),
            List.of());

    final ClickHouseProxy proxy = new ClickHouseProxy(SERVER);
    final Settings settings = ConfigLoader.fromMap(Map.of(
                    "database.hostname",
                    SERVER.host(),
                    "database.user",
                    "unused",
                    "clickhouse.fsync",
                    false,
                    "clickhouse.server.url",
                    "http://" + SERVER.host() + ":" + proxy.port()))
            .settings();
    final ClickHouse clickHouse = new ClickHouse(settings.clickHouse());
    final Replica replica = Replica.of(clickHouse, settings);
    final Target target;

    Warehouse() {
        SERVER.reset();
        replica.ddl().createDatabase(TABLE.namespace()).run(clickHouse);
        replica.ddl().create(replica.planner().design(TABLE, SHAPE)).run(clickHouse);
        target = new Target(SHAPE, replica.describe(TABLE).orElseThrow(), replica.dialect(), null);
    }

    /** What a process that started now would find. */
    OffsetStore saved() {
        return new OffsetStore(clickHouse, settings);
    }

    OffsetStore claim() {
        OffsetStore store = saved();
        store.claim();
        return store;
    }

    @Override
    public void close() {
        clickHouse.close();
        proxy.close();
    }
}
