package io.lockstep.source.postgres.read;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import io.lockstep.source.postgres.catalog.PostgresTable.Attribute;
import io.lockstep.source.postgres.connection.PgSql;
import io.lockstep.source.postgres.connection.PostgresConnections;
import io.lockstep.source.postgres.connection.TextRow;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;

/**
 * Makes the operators of a key's extension types usable in one transaction. Without them a comparison fails, or
 * silently uses those of another type, as for {@code citext}. A row comparison names one operator for all its columns,
 * so that cannot be qualified, and the search path must lead to each.
 *
 * @param restorePath a condition that is true, and puts the search path back once the query has been planned. The path
 *     decides how values such as a {@code regclass} print.
 * @param oddlyNamed the types whose order does not go by the name {@code >}, such as {@code hstore}
 */
record KeyOperators(String restorePath, Set<Long> oddlyNamed) {
    private static final long FIRST_USER_OID = 16384;
    private static final String GREATER_THAN = """
            SELECT c.opcintype, o.oprname, pg_operator_is_visible(o.oid), o.oprnamespace::regnamespace,
                current_setting('search_path')
            FROM pg_opclass c JOIN pg_am m ON m.oid = c.opcmethod AND m.amname = 'btree'
                JOIN pg_amop a ON a.amopfamily = c.opcfamily AND a.amopstrategy = 5
                    AND a.amoplefttype = c.opcintype AND a.amoprighttype = c.opcintype
                JOIN pg_operator o ON o.oid = a.amopopr
            WHERE c.opcdefault AND c.opcintype = ANY (%s)""";

    static KeyOperators enable(Connection connection, List<Attribute> key) throws SQLException {
        List<Long> types = key.stream()
                .filter(column -> column.type().dimensions() == 0)
                .map(column -> column.type().base())
                .filter(type -> type >= FIRST_USER_OID)
                .toList();
        List<TextRow> operators = types.isEmpty()
                ? List.of()
                : PostgresConnections.rows(connection, GREATER_THAN.formatted(PgSql.oids(types)));
        Set<Long> oddlyNamed = operators.stream()
                .filter(row -> !row.text(1).equals(">"))
                .map(row -> row.number(0))
                .collect(toSet());
        String schemas = operators.stream()
                .filter(row -> !row.flag(2))
                .map(row -> row.text(3))
                .collect(joining(", "));
        if (schemas.isEmpty()) {
            return new KeyOperators("true", oddlyNamed);
        }
        // They come last, so that they hide no name.
        String path = operators.get(0).text(4);
        PostgresConnections.rows(connection, setPath(path.isBlank() ? schemas : path + ", " + schemas));
        return new KeyOperators("(" + setPath(path) + ") IS NOT NULL", oddlyNamed);
    }

    private static String setPath(String path) {
        return "SELECT set_config('search_path', " + PgSql.text(path) + ", true)";
    }

    /** An operand for {@code >} and {@code <=}. Arrays compare in their elements' order, whatever its name. */
    String ordered(Attribute column, String operand) {
        return oddlyNamed.contains(column.type().base()) ? "ARRAY[" + operand + "]" : operand;
    }
}
