package io.lockstep.store;

import static io.lockstep.writer.sql.Sql.literal;
import static io.lockstep.writer.sql.Sql.quote;

import io.lockstep.config.Settings;
import io.lockstep.model.TableId;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.table.ClickHouseDdl;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.type.ReplicaColumn;
import java.time.Duration;
import java.util.List;

/** Says in ClickHouse which processes want to lead a pipeline. Times are ClickHouse's, so no two clocks need agree. */
public final class LeaseTable {
    public static final Duration EXPIRY = Duration.ofSeconds(15);

    private static final List<ReplicaColumn> COLUMNS = List.of(
            new ReplicaColumn("pipeline", "String"),
            new ReplicaColumn("holder", "String"),
            new ReplicaColumn("server", "String"),
            new ReplicaColumn("renewed_at", "DateTime('UTC')"),
            new ReplicaColumn("version", "UInt64"),
            new ReplicaColumn("released", "UInt8"));
    private static final String NOW_MICROS = "toUnixTimestamp64Micro(now64(6))";

    private final ClickHouse clickHouse;
    private final Settings settings;
    private final TableId name;
    private final String holder;
    private final String server;

    /**
     * @param server where this holder has the source's lock, or empty; see {@code Lease.server}
     */
    public LeaseTable(ClickHouse clickHouse, Settings settings, String holder, String server) {
        this.clickHouse = clickHouse;
        this.settings = settings;
        this.name = new TableId(settings.clickHouse().stateDatabase(), "lease");
        this.holder = holder;
        this.server = server;
    }

    /** Of two that try at once, each writes before it reads, so at most one succeeds. */
    public boolean tryTake() {
        if (!clickHouse.value("EXISTS TABLE " + quote(name)).equals("1")) {
            create();
        } else if (hasRival()) {
            return false;
        }
        renew();
        if (hasRival()) {
            release();
            return false;
        }
        return true;
    }

    public void renew() {
        write(0);
    }

    public void release() {
        write(1);
    }

    /** Releases the lease, and deletes the rows of the pipeline's former holders too. */
    public void remove() {
        new ClickHouseDdl(settings.layout().cluster())
                .alter(name, "DELETE WHERE pipeline = " + literal(settings.name()))
                .run(clickHouse);
    }

    /** One that had the lock on the same server has lost it. */
    private boolean hasRival() {
        return !clickHouse
                .value("SELECT count() FROM " + quote(name) + " FINAL WHERE pipeline = " + literal(settings.name())
                        + " AND holder != " + literal(holder) + " AND (server = '' OR server != " + literal(server)
                        + ") AND version > " + NOW_MICROS + " - " + EXPIRY.toMillis() * 1000)
                .equals("0");
    }

    private void write(int released) {
        clickHouse.execute("INSERT INTO " + quote(name) + " VALUES (" + literal(settings.name()) + ", "
                + literal(holder) + ", " + literal(server) + ", now(), " + NOW_MICROS + ", " + released + ")");
    }

    private void create() {
        ClickHouseDdl ddl = new ClickHouseDdl(settings.layout().cluster());
        ReplicaTable.Engine engine = new ReplicaTable.Engine(
                "version", "released", List.of("pipeline", "holder"), "", "renewed_at + toIntervalDay(1)", List.of());
        ddl.createDatabase(name.namespace()).run(clickHouse);
        ddl.create(new ReplicaTable(name, "", COLUMNS, List.of(), engine, "")).run(clickHouse);
    }
}
