package io.lockstep.engine;

import io.lockstep.config.Settings;
import io.lockstep.config.load.ConfigLoader;
import io.lockstep.engine.table.Replica;
import io.lockstep.model.Column;
import io.lockstep.model.ColumnType;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.store.OffsetStore;
import io.lockstep.testkit.ClickHouseProxy;
import io.lockstep.testkit.ClickHouseServer;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.insert.TargetTable;
import java.util.List;
import java.util.Map;

/** An empty, real ClickHouse behind a proxy, with one replica table. The server is shared by this module's tests. */
public final class ReplicaFixture implements AutoCloseable {
    public static final ClickHouseServer SERVER = ClickHouseServer.start();
    public static final TableId TABLE = new TableId("app", "t");
    public static final TableSchema SCHEMA = new TableSchema(
            TABLE,
            List.of(
                    new Column("id", new ColumnType.Int(32, true), false),
                    new Column("v", new ColumnType.Int(32, true), false)),
            List.of("id"),
            List.of());

    public final ClickHouseProxy proxy = new ClickHouseProxy(SERVER);
    public final Settings settings = ConfigLoader.fromMap(Map.of(
                    "database.hostname",
                    SERVER.host(),
                    "database.user",
                    "unused",
                    "clickhouse.fsync",
                    false,
                    "clickhouse.server.url",
                    "http://" + SERVER.host() + ":" + proxy.port()))
            .settings();
    public final ClickHouse clickHouse = new ClickHouse(settings.clickHouse());
    final Replica replica = Replica.of(clickHouse, settings);
    public final TargetTable target;

    public ReplicaFixture() {
        SERVER.reset();
        replica.ddl().createDatabase(TABLE.namespace()).run(clickHouse);
        replica.ddl().create(replica.planner().design(TABLE, SCHEMA)).run(clickHouse);
        target = new TargetTable(SCHEMA, replica.describe(TABLE).orElseThrow(), replica.dialect(), null);
    }

    /** A further table like the first. */
    public TargetTable create(TableId id) {
        SERVER.sql("CREATE TABLE " + id + " AS " + TABLE);
        return new TargetTable(SCHEMA.renamed(id), replica.describe(id).orElseThrow(), replica.dialect(), null);
    }

    /** What a process that started now would find. */
    public OffsetStore saved() {
        return new OffsetStore(clickHouse, settings);
    }

    public OffsetStore claim() {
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
