package io.lockstep.writer.client;

import io.lockstep.model.TableId;
import io.lockstep.writer.sql.Sql;
import io.lockstep.writer.sql.SqlTokens;
import io.lockstep.writer.type.ReplicaColumn;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** A table of any kind, as one server prints it. */
record Definition(String create, String engine) {
    private static final int MOST_NAMED = 50;

    /** Of those of the tables that the server has. */
    static Map<TableId, Definition> read(ClickHouse server, Set<TableId> tables) {
        Map<TableId, Definition> found = new HashMap<>();
        server.rows("SELECT database, name, create_table_query, engine_full FROM system.tables WHERE "
                        + Sql.amongTables(tables, "name", MOST_NAMED))
                .forEach(row -> found.put(new TableId(row.get(0), row.get(1)), new Definition(row.get(2), row.get(3))));
        found.keySet().retainAll(tables);
        return found;
    }

    static Optional<Definition> read(ClickHouse server, TableId table) {
        return Optional.ofNullable(read(server, Set.of(table)).get(table));
    }

    Optional<DistributedTable> distributed() {
        return DistributedTable.parse(engine);
    }

    /** As far as a Distributed table can have them: with no codec or TTL. */
    List<ReplicaColumn> columns() {
        return SqlTokens.of(create).arguments().stream()
                .filter(element -> element.startsWith("`"))
                .map(element -> ReplicaColumn.parse(SqlTokens.of(element)))
                .map(it ->
                        new ReplicaColumn(it.name(), it.type(), it.kind(), it.expression(), "").commented(it.comment()))
                .toList();
    }
}
