package io.lockstep.source.postgres.catalog;

import static java.util.Objects.requireNonNull;

import io.lockstep.source.postgres.connection.PostgresConnections;
import io.lockstep.source.postgres.connection.TextRow;
import io.lockstep.source.postgres.value.PostgresType;
import io.lockstep.source.postgres.value.PostgresType.TypeKind;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Reads {@code pg_type} and {@code pg_enum} once, and resolves each column's type to a {@link PostgresType}. */
final class TypeCatalog {
    static final long NUMERIC = 1700;
    private static final int MONEY_DIGITS = 19;
    private static final int MAX_DIGITS = 76;
    private static final int MAX_DIMENSIONS = 6;
    private static final int VARHDRSZ = 4;

    /** The types of all columns, and all that those are made of. */
    private static final String TYPES = """
            WITH RECURSIVE used(oid) AS (
                SELECT DISTINCT atttypid FROM pg_attribute WHERE attrelid >= 16384 AND attnum > 0 AND NOT attisdropped
                UNION
                SELECT part FROM used JOIN pg_type t USING (oid), unnest(%1$s) part)
            SELECT t.oid, CASE WHEN t.typtype = 'b' AND t.typoutput = 'array_out'::regproc THEN 'a' ELSE t.typtype::text END,
                t.typtypmod, t.typndims, t.typdelim, array_to_string(%1$s, ' '),
                array_to_string(ARRAY(SELECT attnum FROM pg_attribute
                    WHERE attrelid = t.typrelid AND attnum > 0 AND NOT attisdropped ORDER BY 1), ' ')
            FROM used JOIN pg_type t USING (oid)""".formatted("""
            (array_remove(ARRAY[t.typbasetype, t.typelem], 0::oid)
                || ARRAY(SELECT rngsubtype FROM pg_range WHERE t.oid IN (rngtypid, rngmultitypid))
                || ARRAY(SELECT atttypid FROM pg_attribute WHERE attrelid = t.typrelid AND attnum > 0 AND NOT attisdropped))""");

    /** A row of {@code pg_type}. {@code typtype} is {@code a} for an array. */
    private record TypeRow(
            char typtype, int modifier, int dimensions, char delimiter, List<Long> parts, String fields) {}

    private final Map<Long, TypeRow> types = new HashMap<>();
    private final Map<Long, Map<Long, String>> labels = new HashMap<>();
    private final Map<List<Long>, PostgresType> resolved = new HashMap<>();
    private final int moneyScale;

    TypeCatalog(Connection connection) throws SQLException {
        for (TextRow row : PostgresConnections.rows(connection, TYPES)) {
            List<Long> parts = row.numbers(5);
            char typtype = row.text(1).charAt(0);
            char delimiter = row.text(4).charAt(0);
            types.put(
                    row.number(0), new TypeRow(typtype, row.integer(2), row.integer(3), delimiter, parts, row.text(6)));
        }
        for (TextRow row : PostgresConnections.rows(connection, "SELECT enumtypid, oid, enumlabel FROM pg_enum")) {
            labels.computeIfAbsent(row.number(0), type -> new HashMap<>()).put(row.number(1), row.text(2));
        }
        // Money is a count of the smallest unit of the database's lc_monetary.
        moneyScale = PostgresConnections.rows(connection, "SELECT scale(0::money::numeric)")
                .get(0)
                .integer(0);
    }

    PostgresType resolve(long oid, int modifier, int dimensions) {
        return resolved.computeIfAbsent(
                List.of(oid, (long) modifier, (long) dimensions), key -> column(oid, modifier, dimensions));
    }

    private PostgresType column(long oid, int modifier, int dimensions) {
        TypeRow type = type(oid);
        if (type.typtype == 'd') {
            return column(type.parts.get(0), type.modifier, type.dimensions);
        }
        // PostgreSQL does not enforce declared dimensions, and CREATE TABLE AS declares none.
        return type.typtype == 'a'
                ? element(type.parts.get(0), modifier, Math.min(MAX_DIMENSIONS, Math.max(1, dimensions)))
                : element(oid, modifier, 0);
    }

    private PostgresType element(long oid, int modifier, int dimensions) {
        TypeRow type = type(oid);
        if (type.typtype == 'd') {
            return element(type.parts.get(0), type.modifier, dimensions);
        }
        TypeKind kind = type.typtype == 'e' ? TypeKind.ENUM : TypeKind.of(oid);
        int precision = 0;
        int scale = 0;
        if (kind == TypeKind.TIMESTAMP || kind == TypeKind.TIMESTAMPTZ) {
            precision = modifier < 0 ? 6 : modifier;
        } else if (kind == TypeKind.MONEY) {
            precision = MONEY_DIGITS;
            scale = moneyScale;
        } else if (oid == NUMERIC && modifier >= VARHDRSZ) {
            // The scale is 11 signed bits: it may be negative, or above the precision.
            int declaredScale = (modifier - VARHDRSZ) << 21 >> 21;
            int digits = Math.max(((modifier - VARHDRSZ) >> 16) - Math.min(0, declaredScale), declaredScale);
            if (digits <= MAX_DIGITS) {
                kind = TypeKind.DECIMAL;
                precision = digits;
                scale = Math.max(0, declaredScale);
            }
        }
        Map<Long, String> members = new TreeMap<>();
        collectMembers(oid, members);
        return new PostgresType(kind, oid, precision, scale, dimensions, type.delimiter, members);
    }

    private void collectMembers(long oid, Map<Long, String> members) {
        TypeRow type = type(oid);
        members.putAll(labels.getOrDefault(oid, Map.of()));
        if (type.typtype == 'c') {
            members.put(oid, type.fields);
        }
        type.parts.forEach(part -> collectMembers(part, members));
    }

    private TypeRow type(long oid) {
        return requireNonNull(types.get(oid));
    }
}
