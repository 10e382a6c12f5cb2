package io.lockstep.ddl;

import static java.util.stream.Collectors.toMap;

import io.lockstep.ddl.apply.DdlOutcome;
import io.lockstep.ddl.parse.DdlSession;
import io.lockstep.ddl.schema.MySqlSchema;
import io.lockstep.ddl.schema.MySqlTable;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.testkit.MariaDbServer;
import io.lockstep.testkit.MySqlServer;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Runs statements on a real MySQL, follows what it logs, and notes where the translator and the server disagree. */
final class MySqlComparison implements AutoCloseable {
    private static final Pattern LOGGED =
            Pattern.compile("(?:use `((?:[^`]|``)*)`; )?(?:set [^;]*=[01]; )?(.*)", Pattern.DOTALL);

    private final DdlTranslator translator = new DdlTranslator(table -> true, (table, column) -> true);
    private final Connection connection;
    private final LiveCatalog own;
    private final LiveCatalog catalog;
    private final List<String> disagreements = new ArrayList<>();
    private final List<String> undecided = new ArrayList<>();
    private final Map<TableId, List<Map<String, String>>> rows = new HashMap<>();
    private final boolean mariaDb;
    private MySqlSchema actual;
    private MySqlSchema followed;

    MySqlComparison(MySqlServer server) throws SQLException {
        server.reset();
        mariaDb = server instanceof MariaDbServer;
        connection = server.connect();
        own = new LiveCatalog(connection);
        catalog = new LiveCatalog(server.connect());
        attempt("SET sql_mode = DEFAULT /*!80000 , collation_connection = utf8mb4_0900_ai_ci */");
        actual = catalog.schema();
        followed = actual;
    }

    MySqlSchema schema() {
        return actual;
    }

    List<String> disagreements() {
        return disagreements;
    }

    /** The statements after which the translator asked for the catalog. */
    List<String> undecided() {
        return undecided;
    }

    /** As after a first start, which has only the catalog. */
    void forget() {
        followed = actual;
    }

    /** For a statement that changes no definition. Whether MySQL took it. */
    boolean attempt(String sql) {
        rows.clear();
        try {
            execute(sql);
            return true;
        } catch (SQLException refused) {
            return false;
        }
    }

    void execute(String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.setEscapeProcessing(false);
            statement.execute(sql);
        }
    }

    int count(MySqlTable table) {
        return rows(table).size();
    }

    /** Follows the statement if MySQL takes it. */
    boolean offer(String sql) {
        try {
            follow(sql);
            return true;
        } catch (SQLException refused) {
            if (mariaDb && sql.matches("(?s)(CREATE OR REPLACE|DROP) TABLE.*")) {
                // It may have dropped a table before it failed.
                actual = catalog.schema();
                rows.clear();
                forget();
            }
            return false;
        }
    }

    void follow(String sql) throws SQLException {
        PredictedRows predicted = new PredictedRows();
        actual.tables().values().forEach(table -> predicted.hold(tableSchema(table), rows(table)));
        List<String> end = catalog.query(
                        mariaDb
                                ? "SHOW MASTER STATUS"
                                : "SELECT LOCAL ->> '$.binary_log_file', LOCAL ->> '$.binary_log_position'"
                                        + " FROM performance_schema.log_status")
                .get(0);
        execute(sql);
        rows.clear();
        MySqlSchema before = followed;
        actual = catalog.schema();
        if (own.query("SELECT @@sql_log_bin").get(0).get(0).equals("0")) {
            forget();
            return;
        }
        List<String> found = new ArrayList<>();
        try {
            for (List<String> event :
                    catalog.query("SHOW BINLOG EVENTS IN '%s' FROM %s".formatted(end.get(0), end.get(1)))) {
                if (event.get(2).equals("Query")) {
                    translate(event.get(5), predicted);
                } else if (event.get(2).equals("Table_map")) {
                    predicted.forgetRows();
                }
            }
            compare(predicted, found);
        } catch (Problem.Halt halt) {
            found.add(halt.getMessage());
        }
        if (!found.isEmpty()) {
            List<MySqlTable> tables = translator.mentioned(before, sql, session("app")).stream()
                    .map(before.tables()::get)
                    .toList();
            disagreements.add(
                    "%n%s%n  %s%n  with %s on %s".formatted(sql, String.join("\n  ", found), session("app"), tables));
            forget();
        }
    }

    private List<Map<String, String>> rows(MySqlTable table) {
        return rows.computeIfAbsent(table.id(), id -> catalog.rows(table));
    }

    private void translate(String logged, PredictedRows predicted) {
        Matcher parts = LOGGED.matcher(logged);
        String database =
                parts.matches() && parts.group(1) != null ? parts.group(1).replace("``", "`") : "app";
        DdlOutcome outcome = translator.apply(followed, parts.group(2), session(database));
        followed = outcome.schema();
        outcome.changes().forEach(predicted::apply);
        for (TableId id : outcome.unknown()) {
            MySqlTable table = actual.tables().get(id);
            if (table != null) {
                undecided.add(logged);
                followed = followed.with(table);
                predicted.schemas().put(id, tableSchema(table));
            }
        }
    }

    private void compare(PredictedRows predicted, List<String> found) {
        Set<String> ours = facts(followed);
        Set<String> theirs = facts(actual);
        ours.stream().filter(fact -> !theirs.contains(fact)).forEach(fact -> found.add("followed " + fact));
        theirs.stream().filter(fact -> !ours.contains(fact)).forEach(fact -> found.add("MySQL has " + fact));
        Map<TableId, TableSchema> schemas = new HashMap<>();
        actual.tables().forEach((id, table) -> schemas.put(id, tableSchema(table)));
        if (found.isEmpty() && !schemas.equals(predicted.schemas())) {
            found.add("the changes lead to " + predicted.schemas() + ", not to " + schemas);
        }
        if (found.isEmpty()) {
            actual.tables().forEach((id, table) -> found.addAll(predicted.contradictions(id, rows(table))));
        }
    }

    private Set<String> facts(MySqlSchema schema) {
        Set<String> facts = new TreeSet<>();
        schema.databases().forEach((name, collation) -> facts.add(name + " " + collation));
        schema.tables().forEach((id, table) -> {
            facts.add(id + " " + table.collation() + " " + table.engine().toLowerCase(Locale.ROOT) + " "
                    + tableSchema(table).names());
            // The catalog prints ? for a label's characters beyond utf8mb3.
            table.columns()
                    .forEach(column -> facts.add(id + " " + column.toString().replaceAll("[^\\x{0}-\\x{FFFF}]", "?")));
            table.indexes()
                    .forEach(
                            index -> facts.add(id + " index " + index.name() + " " + index.unique() + index.columns()));
            table.foreignKeys()
                    .forEach(key ->
                            facts.add(id + " " + (mariaDb ? key.toString().replace("RESTRICT", "NO_ACTION") : key)));
        });
        return facts;
    }

    private static TableSchema tableSchema(MySqlTable table) {
        return table.tableSchema(column -> true);
    }

    private DdlSession session(String database) {
        List<String> row = own.query("SELECT @@sql_mode, @@version, @@time_zone, @@collation_server,"
                        + (mariaDb ? " 'utf8mb4_general_ci'" : " @@default_collation_for_utf8mb4")
                        + ", @@explicit_defaults_for_timestamp, '' /*M!110200 , @@character_set_collations */")
                .get(0);
        int version = Arrays.stream(row.get(1).split("\\D+"))
                .limit(3)
                .mapToInt(Integer::parseInt)
                .reduce(0, (high, low) -> high * 100 + low);
        return new DdlSession(
                database,
                SqlModeBits.mask(row.get(0)),
                version,
                row.get(2),
                row.get(3),
                row.get(4),
                row.get(5).equals("1"),
                false,
                mariaDb,
                Stream.of(row.get(row.size() - 1).split(","))
                        .filter(pair -> !pair.isEmpty())
                        .map(pair -> pair.split("="))
                        .collect(toMap(pair -> pair[0], pair -> pair[1])));
    }

    @Override
    public void close() throws SQLException {
        connection.close();
        catalog.connection().close();
    }
}
