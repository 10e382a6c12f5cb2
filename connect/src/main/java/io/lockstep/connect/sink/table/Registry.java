package io.lockstep.connect.sink.table;

import static io.lockstep.writer.sql.Sql.literal;

import io.lockstep.connect.sink.envelope.CapturedName;
import io.lockstep.connect.sink.state.SinkState;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.writer.table.ReplicaCatalog;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.table.TableOwnership;
import java.util.List;

/** Remembers which source table each replica table holds, so that no two share one and DDL finds its table. */
record Registry(SinkState state, TableOwnership ownership) {
    /** The names of the components are stored. */
    record Claim(TableId replica, CapturedName source) {}

    /** The replicas of a table, or of all tables of a database. */
    List<ReplicaTable> replicasOf(CapturedName name) {
        String server = "JSONExtractString(value, 'source', 'server') = " + literal(name.server());
        String table =
                name.table().isEmpty() ? "1" : "JSONExtractString(value, 'source', 'table') = " + literal(name.table());
        return state.load(SinkState.Kind.TABLE, server + " AND " + table, Claim.class).stream()
                .filter(claim -> name.covers(claim.source()))
                .flatMap(claim ->
                        new ReplicaCatalog(state.clickHouse()).describeOwn(claim.replica(), ownership).stream())
                .toList();
    }

    /** Whether the table is this source table's already. Throws if it is another's. */
    boolean holds(ReplicaTable table, CapturedName name) {
        ownership.refuseIfForeign(table);
        List<Claim> claims = ownership.owns(table)
                ? state.load(SinkState.Kind.TABLE, "key = " + literal(SinkState.json(table.name())), Claim.class)
                : List.of();
        if (!claims.isEmpty() && !claims.get(0).source().equals(name)) {
            throw new Problem.Halt(
                    "ClickHouse's " + table.name() + " holds " + claims.get(0).source() + ", so " + name
                            + " cannot go there too. Give one of them another name, in clickhouse.topic2table.map or"
                            + " clickhouse.database.override.map. If both are the same table, run: "
                            + ownership.release(table).sql());
        }
        return !claims.isEmpty();
    }

    /** The caller holds the lock. */
    void claim(TableId replica, CapturedName name) {
        replicasOf(name).stream()
                .filter(other -> !other.name().equals(replica))
                .findFirst()
                .ifPresent(other -> {
                    throw new Problem.Halt(
                            name + " goes to ClickHouse's " + other.name() + " already, and would now go to " + replica
                                    + ". Rename or drop that table, or give a second sink its own clickhouse.state.database.");
                });
        long revision = Long.parseLong(state.clickHouse().value("SELECT toUnixTimestamp64Nano(now64(9))"));
        state.save(
                SinkState.Kind.TABLE,
                List.of(new SinkState.Item(SinkState.json(replica), 0, revision, new Claim(replica, name))));
    }
}
