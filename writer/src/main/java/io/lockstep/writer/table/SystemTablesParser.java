package io.lockstep.writer.table;

import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.writer.client.DistributedTable;
import io.lockstep.writer.client.LateInserts;
import io.lockstep.writer.sql.Sql;
import io.lockstep.writer.sql.SqlTokens;
import io.lockstep.writer.type.ReplicaColumn;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Parses a row of {@code system.tables}. Only its DDL text has a table's TTLs, constraints and settings. Pure. */
final class SystemTablesParser {
    static final String COLUMNS =
            "database, name, toString(uuid), create_table_query, engine_full, sorting_key, partition_key, comment";

    static final int ENGINE = 4;

    private SystemTablesParser() {}

    static ReplicaTable table(TableId id, List<String> row) {
        SqlTokens create = SqlTokens.of(row.get(3));
        if (!create.has(0, "CREATE", "TABLE")) {
            throw new Problem.Halt("ClickHouse has a view or dictionary named " + id
                    + ", where a replica table must go. Rename it, or map the source's database to another name.");
        }
        DistributedTable.parse(row.get(ENGINE)).ifPresent(sharded -> {
            throw new Problem.Halt("ClickHouse's " + id + " is spread over the shards of the cluster '"
                    + sharded.cluster() + "'. Set clickhouse.sharded.cluster, if need be to a cluster of one shard.");
        });
        SqlTokens engine = SqlTokens.of(row.get(ENGINE));
        if (!engine.get(0).endsWith("ReplacingMergeTree")) {
            throw new Problem.Halt("ClickHouse has a " + engine.get(0) + " table named " + id
                    + ", where a replica table must go. Lockstep writes only ReplacingMergeTree tables, and"
                    + " replaces no other. Rename it, or map the source's database to another name.");
        }
        List<ReplicaColumn> columns = new ArrayList<>();
        List<String> extras = new ArrayList<>();
        for (String element : create.arguments()) {
            SqlTokens tokens = SqlTokens.of(element);
            if (element.startsWith("`")) {
                columns.add(ReplicaColumn.parse(tokens));
            } else if (!tokens.has(0, "CONSTRAINT", LateInserts.CONSTRAINT)) {
                extras.add(element);
            }
        }
        return new ReplicaTable(id, row.get(2), columns, extras, engine(engine, row.get(5), row.get(6)), row.get(7));
    }

    /** {@code name[(arguments)] keys [TTL rules] [SETTINGS list]} */
    private static ReplicaTable.Engine engine(SqlTokens tokens, String sortingKey, String partitionKey) {
        // A replicated engine's first arguments are its path and name, which are strings.
        List<String> arguments = SqlTokens.of(tokens.get(1)).arguments().stream()
                .filter(argument -> !argument.startsWith("'"))
                .map(Sql::unquote)
                .toList();
        int keysEnd = tokens.findKeyword(0, Set.of("TTL", "SETTINGS"));
        int settings = tokens.has(keysEnd, "TTL") ? tokens.findKeyword(keysEnd + 1, Set.of("SETTINGS")) : keysEnd;
        return new ReplicaTable.Engine(
                arguments.isEmpty() ? "" : arguments.get(0),
                arguments.size() < 2 ? "" : arguments.get(1),
                SqlTokens.keyParts(sortingKey),
                partitionKey,
                tokens.text(keysEnd + 1, settings),
                SqlTokens.of(tokens.textFrom(settings + 1)).split(","));
    }
}
