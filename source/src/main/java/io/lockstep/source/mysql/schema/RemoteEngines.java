package io.lockstep.source.mysql.schema;

import io.lockstep.ddl.schema.MySqlTable;
import io.lockstep.model.Finding;
import io.lockstep.model.TableId;
import io.lockstep.source.mysql.server.MySqlInstance;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** Reports tables whose storage engine shows rows stored elsewhere: the binlog has no events under their names. */
public final class RemoteEngines {

    private static final List<String> ENGINES = List.of("FEDERATED", "SPIDER", "CONNECT", "SPHINX", "OQGRAPH");

    private RemoteEngines() {}

    public static List<Finding> find(MySqlInstance mysql) {
        String sql = """
                SELECT TABLE_SCHEMA, TABLE_NAME, ENGINE FROM information_schema.TABLES
                WHERE ENGINE IN ('%s', 'MRG_MYISAM')""".formatted(String.join("', '", ENGINES));
        return mysql.server().rows(sql).stream()
                .flatMap(row -> Stream.of(mysql.variables().table(row.get(0), row.get(1)))
                        .filter(mysql.scope()::includes)
                        .map(table -> MySqlTable.isMerge(row.get(2))
                                ? MergeTables.leftOut(table)
                                : finding(table, row.get(2))))
                .toList();
    }

    static Optional<String> failure(MySqlTable table) {
        return ENGINES.contains(table.engine().toUpperCase(Locale.ROOT))
                ? Optional.of(finding(table.id(), table.engine()).toString())
                : Optional.empty();
    }

    private static Finding finding(TableId table, String engine) {
        return Finding.error(
                table + " has the engine " + engine + ", and the log does not carry its rows under the table's name.",
                "Exclude it with table.exclude.list.");
    }
}
