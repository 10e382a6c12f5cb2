package io.lockstep.source.mysql.server;

import io.lockstep.ddl.schema.MySqlColumn;
import io.lockstep.ddl.schema.MySqlForeignKey;
import io.lockstep.ddl.schema.MySqlIndex;
import io.lockstep.ddl.schema.MySqlPartitioning;
import io.lockstep.ddl.schema.MySqlTable;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.model.source.TableReader;
import io.lockstep.source.mysql.connection.MySqlConnections;
import io.lockstep.source.mysql.connection.MySqlErrors;
import io.lockstep.source.mysql.connection.MySqlQuote;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Reads table definitions as they are now, from {@code information_schema}. Its views share no snapshot, so the schema
 * history treats the result as provisional.
 */
public final class MySqlCatalog {
    private static final int READ_ONE_BY_ONE = 20;
    private static final String HOLDS_ROWS =
            "AND TABLE_TYPE IN ('BASE TABLE', 'SYSTEM VERSIONED') AND NOT ENGINE <=> 'MRG_MYISAM'";

    private final MySqlConnections server;
    private final ServerVariables variables;
    private final ServerDialect dialect;
    private final CaptureScope scope;

    MySqlCatalog(MySqlConnections server, ServerVariables variables, ServerDialect dialect, CaptureScope scope) {
        this.dialect = dialect;
        this.server = server;
        this.variables = variables;
        this.scope = scope;
    }

    /** Every database's default collation. */
    public Map<String, String> databases() {
        Map<String, String> databases = new HashMap<>();
        server.rows("SELECT SCHEMA_NAME, DEFAULT_COLLATION_NAME FROM information_schema.SCHEMATA")
                .forEach(row -> databases.put(variables.fold(row.get(0)), row.get(1)));
        return databases;
    }

    /** The replicated tables. */
    public List<TableId> names() {
        return rows(replicated(), "TABLES", "TABLE_TYPE", HOLDS_ROWS).keySet().stream()
                .filter(scope::includes)
                .toList();
    }

    /** The replicated tables. */
    public Map<TableId, MySqlTable> tables() {
        return read(replicated());
    }

    /** The named tables that exist, and perhaps others. */
    public Map<TableId, MySqlTable> tables(Collection<TableId> names) {
        if (names.size() > READ_ONE_BY_ONE) {
            return tables();
        }
        Map<TableId, MySqlTable> found = new HashMap<>();
        names.forEach(id -> found.putAll(read(only(id))));
        return found;
    }

    /** The catalog hides a table that the user may not read. This says so, with the fix. */
    public Optional<String> denial(TableId id) {
        try {
            return server.use(connection -> {
                server.stream(connection, "SELECT * FROM " + MySqlQuote.table(id) + " LIMIT 0", row -> {});
                return Optional.empty();
            });
        } catch (Problem.SchemaChanged gone) {
            // A later statement in the log drops or renames it.
            return Optional.empty();
        } catch (Problem.Refusal refused) {
            return Optional.of(
                    MySqlErrors.deniedTable(refused, id, server.settings().user())
                            .orElseThrow(() -> refused));
        }
    }

    /** The foreign keys of all tables, replicated or not. */
    public Map<TableId, List<MySqlForeignKey>> foreignKeys() {
        return foreignKeys(new CatalogFilter("TRUE", List.of()));
    }

    /** Estimates for the replicated tables. */
    public Map<TableId, TableReader.Size> sizes() {
        return sizes(replicated());
    }

    public TableReader.Size size(TableId id) {
        return sizes(only(id)).getOrDefault(id, new TableReader.Size(0, 0));
    }

    private Map<TableId, TableReader.Size> sizes(CatalogFilter filter) {
        Map<TableId, TableReader.Size> sizes = new HashMap<>();
        String columns = "IFNULL(TABLE_ROWS, 0), IFNULL(DATA_LENGTH, 0)";
        rows(filter, "TABLES", columns, "").forEach((id, rows) -> {
            List<String> row = rows.get(0);
            sizes.put(id, new TableReader.Size(Long.parseLong(row.get(0)), Long.parseLong(row.get(1))));
        });
        return sizes;
    }

    /** The storage engine of any table. Empty for a view, and for a table that is gone or that the user may not see. */
    public Optional<String> engine(TableId id) {
        return rows(only(id), "TABLES", "ENGINE", "AND ENGINE IS NOT NULL").getOrDefault(id, List.of()).stream()
                .map(row -> row.get(0))
                .findFirst();
    }

    public boolean isMerge(TableId id) {
        return engine(id).filter(MySqlTable::isMerge).isPresent();
    }

    /** Whether it is a MERGE table or one of MariaDB's sequences, which the binlog has rows of. */
    public boolean isNoTable(TableId id) {
        return !rows(only(id), "TABLES", "ENGINE", "AND (TABLE_TYPE = 'SEQUENCE' OR ENGINE = 'MRG_MYISAM')")
                .isEmpty();
    }

    /** The unique keys that MariaDB enforces through a hidden column. */
    public int hashedKeys(TableId id) {
        return rows(
                        only(id),
                        "STATISTICS",
                        "INDEX_NAME",
                        "AND INDEX_TYPE = 'HASH' AND NON_UNIQUE = 0 AND SEQ_IN_INDEX = 1")
                .getOrDefault(id, List.of())
                .size();
    }

    /** The expression of each generated column, by its name. That of a stored column is empty. */
    public Map<String, String> virtualExpressions(TableId id) {
        String columns = "COLUMN_NAME, IF(EXTRA LIKE '%VIRTUAL%', GENERATION_EXPRESSION, '')";
        return rows(only(id), "COLUMNS", columns, "AND GENERATION_EXPRESSION <> ''")
                .getOrDefault(id, List.of())
                .stream()
                .collect(Collectors.toMap(row -> row.get(0), row -> row.get(1)));
    }

    public boolean hasPrefixPrimaryKey(TableId id) {
        return !rows(only(id), "STATISTICS", "SUB_PART", "AND INDEX_NAME = 'PRIMARY' AND SUB_PART IS NOT NULL")
                .isEmpty();
    }

    private Map<TableId, MySqlTable> read(CatalogFilter filter) {
        var headers = rows(filter, "TABLES", "TABLE_COLLATION, ENGINE, CREATE_OPTIONS, TABLE_TYPE", HOLDS_ROWS);
        var columns = rows(
                filter,
                "COLUMNS",
                "COLUMN_NAME, COLUMN_TYPE, COLLATION_NAME, IS_NULLABLE, EXTRA, GENERATION_EXPRESSION = 'ROW END'",
                "ORDER BY ORDINAL_POSITION");
        var indexes = rows(filter, "STATISTICS", "INDEX_NAME, NON_UNIQUE, COLUMN_NAME", "ORDER BY SEQ_IN_INDEX");
        var foreignKeys = foreignKeys(filter);
        Map<TableId, MySqlTable> tables = new HashMap<>();
        headers.forEach((id, rows) -> {
            List<List<String>> own = columns.get(id);
            if (own != null && scope.includes(id)) {
                List<String> header = rows.get(0);
                String rowEnd = own.stream()
                        .filter(column -> column.get(5).equals("1"))
                        .map(column -> column.get(0))
                        .findFirst()
                        .orElse("");
                // Each unique key ends in that column, which has one value in all current rows.
                List<List<String>> parts = indexes.getOrDefault(id, List.of()).stream()
                        .filter(part -> rowEnd.isEmpty() || !part.get(2).equals(rowEnd))
                        .toList();
                tables.put(
                        id,
                        new MySqlTable(
                                id,
                                own.stream().map(MySqlCatalog::column).toList(),
                                header.get(0),
                                header.get(1),
                                indexes(parts),
                                foreignKeys.getOrDefault(id, List.of()),
                                header.get(2).contains("partitioned") ? partitioning(id) : null,
                                header.get(3).equals("SYSTEM VERSIONED") ? rowEnd : null));
            }
        });
        return tables;
    }

    private static MySqlColumn column(List<String> row) {
        String collation = row.get(2).isEmpty() ? null : row.get(2);
        return MySqlColumn.fromCatalog(
                row.get(0), row.get(1), collation, row.get(3).equals("YES"), row.get(4));
    }

    private static List<MySqlIndex> indexes(List<List<String>> rows) {
        return byName(rows).values().stream()
                .map(parts ->
                        new MySqlIndex(parts.get(0).get(0), parts.get(0).get(1).equals("0"), field(parts, 2)))
                .toList();
    }

    private @Nullable MySqlPartitioning partitioning(TableId id) {
        String columns = "PARTITION_NAME, PARTITION_DESCRIPTION, PARTITION_METHOD, PARTITION_EXPRESSION";
        String rest = "AND PARTITION_NAME IS NOT NULL ORDER BY PARTITION_ORDINAL_POSITION";
        List<List<String>> rows = rows(only(id), "PARTITIONS", columns, rest).get(id);
        if (rows == null) {
            return null;
        }
        List<MySqlPartitioning.Partition> partitions = rows.stream()
                // MariaDB describes a DEFAULT partition as the one that lists 0.
                .map(row -> new MySqlPartitioning.Partition(
                        row.get(0),
                        variables.isMariaDb()
                                        && row.get(2).startsWith("LIST")
                                        && row.get(1).equals("0")
                                ? ""
                                : row.get(1)))
                .distinct()
                .toList();
        return new MySqlPartitioning(rows.get(0).get(2), rows.get(0).get(3), partitions);
    }

    private Map<TableId, List<MySqlForeignKey>> foreignKeys(CatalogFilter filter) {
        var rules = rows(filter, "REFERENTIAL_CONSTRAINTS", "CONSTRAINT_NAME, DELETE_RULE, UPDATE_RULE", "");
        if (rules.isEmpty() && !variables.isMariaDb()) {
            return Map.of();
        }
        var columns = rows(
                filter,
                "KEY_COLUMN_USAGE",
                "CONSTRAINT_NAME, COLUMN_NAME, REFERENCED_TABLE_SCHEMA, REFERENCED_TABLE_NAME, REFERENCED_COLUMN_NAME",
                "AND REFERENCED_TABLE_NAME IS NOT NULL ORDER BY ORDINAL_POSITION");
        Map<TableId, List<MySqlForeignKey>> keys = new HashMap<>();
        columns.forEach((id, own) -> {
            Map<String, List<List<String>>> partsByName = byName(own);
            for (List<String> rule :
                    rules.containsKey(id) ? rules.get(id) : dialect.hiddenRules(id, partsByName.keySet())) {
                List<List<String>> parts = partsByName.get(rule.get(0));
                if (parts != null) {
                    keys.computeIfAbsent(id, absent -> new ArrayList<>()).add(foreignKey(rule, parts));
                }
            }
        });
        return keys;
    }

    private MySqlForeignKey foreignKey(List<String> rule, List<List<String>> parts) {
        TableId parent = variables.table(parts.get(0).get(2), parts.get(0).get(3));
        var onDelete = MySqlForeignKey.ReferentialAction.of(rule.get(1));
        var onUpdate = MySqlForeignKey.ReferentialAction.of(rule.get(2));
        return new MySqlForeignKey(rule.get(0), field(parts, 1), parent, field(parts, 4), onDelete, onUpdate);
    }

    private static Map<String, List<List<String>>> byName(List<List<String>> rows) {
        return rows.stream().collect(Collectors.groupingBy(row -> row.get(0), TreeMap::new, Collectors.toList()));
    }

    private static List<String> field(List<List<String>> rows, int index) {
        return rows.stream().map(row -> row.get(index)).toList();
    }

    private CatalogFilter only(TableId id) {
        return new CatalogFilter("%s = ? AND TABLE_NAME = ?", List.of(id.namespace(), id.name()));
    }

    private CatalogFilter replicated() {
        List<String> names =
                databases().keySet().stream().filter(scope::includesDatabase).toList();
        return new CatalogFilter("%s IN (NULL" + ", ?".repeat(names.size()) + ")", names);
    }

    /** Some tables, by a condition in which {@code %s} stands for the column that names the database. */
    private record CatalogFilter(String condition, List<String> parameters) {}

    /** Some columns of a view of {@code information_schema}, grouped by table. */
    private Map<TableId, List<List<String>>> rows(CatalogFilter filter, String view, String columns, String rest) {
        String database = view.equals("REFERENTIAL_CONSTRAINTS") ? "CONSTRAINT_SCHEMA" : "TABLE_SCHEMA";
        String sql = "SELECT %s, TABLE_NAME, %s FROM information_schema.%s WHERE %s %s"
                .formatted(database, columns, view, filter.condition.replace("%s", database), rest);
        return server.rows(sql, filter.parameters.toArray(String[]::new)).stream()
                .collect(Collectors.groupingBy(
                        row -> variables.table(row.get(0), row.get(1)),
                        Collectors.mapping(row -> row.subList(2, row.size()), Collectors.toList())));
    }
}
