package io.lockstep.source.mysql;

import io.lockstep.ddl.schema.MySqlTable;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.model.source.Source;
import io.lockstep.model.source.TableReader;
import io.lockstep.source.mysql.schema.CascadingKeys;
import io.lockstep.source.mysql.schema.ZonedColumns;
import io.lockstep.source.mysql.server.MySqlInstance;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The replicated tables' sizes, and what makes any of them costly to replicate. */
final class MySqlSurvey {
    private MySqlSurvey() {}

    static List<Source.TableSurvey> run(MySqlInstance mysql) {
        Map<TableId, MySqlTable> tables = mysql.catalog().tables();
        Map<TableId, TableReader.Size> sizes = mysql.catalog().sizes();
        CascadingKeys cascades = new CascadingKeys(mysql, tables);
        return tables.values().stream()
                .sorted(Comparator.comparing(table -> table.id().toString()))
                .map(table -> {
                    TableSchema schema = cascades.schema(table);
                    TableReader.Size size = sizes.getOrDefault(table.id(), new TableReader.Size(0, 0));
                    return new Source.TableSurvey(
                            schema, size.rows(), size.bytes(), remarks(mysql, table, schema, tables.keySet()));
                })
                .toList();
    }

    private static List<String> remarks(
            MySqlInstance mysql, MySqlTable table, TableSchema schema, Set<TableId> replicated) {
        Set<String> remarks = new LinkedHashSet<>();
        if (schema.keyless()) {
            remarks.add(
                    "it has no usable key, so each update or delete needs a look-up, and its copy is one long read");
        }
        List<String> changing = ZonedColumns.changingByThemselves(mysql, table);
        String cost = schema.keyless() ? "a change copies all of it again" : "changed rows are read again";
        for (String column : ZonedColumns.of(mysql, table)) {
            remarks.add("its virtual column " + column
                    + (changing.contains(column)
                            ? " changes with no write, so the replica has its value as last read; exclude it"
                            : " depends on the time zone, so " + cost));
        }
        schema.foreignKeys().stream()
                .filter(key -> !key.exact())
                .forEach(key -> remarks.add("a cascade from " + key.parent() + " copies all of it again"));
        table.foreignKeys().stream()
                .filter(key -> key.cascades() && !replicated.contains(key.parent()))
                .forEach(key -> remarks.add(
                        "a change to " + key.parent() + ", which is not replicated, copies all of it again"));
        return List.copyOf(remarks);
    }
}
