package io.lockstep.source.postgres.catalog;

import static java.util.stream.Collectors.groupingBy;

import io.lockstep.config.filter.TableFilter;
import io.lockstep.model.TableId;
import io.lockstep.source.postgres.catalog.PostgresTable.Attribute;
import io.lockstep.source.postgres.catalog.PostgresTable.Identity;
import io.lockstep.source.postgres.catalog.PostgresTable.Part;
import io.lockstep.source.postgres.catalog.PostgresTable.PartitionBounds;
import io.lockstep.source.postgres.catalog.PostgresTable.Published;
import io.lockstep.source.postgres.connection.PgSql;
import io.lockstep.source.postgres.connection.PostgresConnections;
import io.lockstep.source.postgres.connection.TextRow;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the included tables from the catalog. No query here takes a lock on one of them, so none waits for DDL. */
final class TableCatalog {
    /**
     * ATTACH rewrites each column's catalog row, so a partition was created as one if a column's row stems from the
     * command that made its system columns. PostgreSQL 18 cannot publish a full identity with a virtual column.
     */
    private static final String RELATIONS = """
            SELECT c.oid, n.nspname, c.relname, CASE c.relkind WHEN 'f' THEN c.oid ELSE c.relfilenode END,
                CASE WHEN c.relkind = 'f' OR c.relpersistence = 'u' THEN 'UNLOGGED'
                    WHEN c.relreplident = 'f' AND c.oid NOT IN (SELECT attrelid FROM pg_attribute WHERE attgenerated = 'v')
                        THEN 'FULL'
                    WHEN c.relreplident IN ('d', 'i') AND k.indisprimary AND (c.relreplident = 'd' OR k.indisreplident)
                        THEN 'PRIMARY_KEY'
                    WHEN c.relreplident = 'i' AND k.indisreplident THEN 'INDEX' ELSE 'NONE' END,
                i.inhparent, i.xmin,
                c.relispartition AND EXISTS (SELECT FROM pg_attribute a JOIN pg_attribute s ON s.attrelid = a.attrelid
                    WHERE a.attrelid = c.oid AND a.attnum > 0 AND s.attnum = -1 AND a.xmin = s.xmin AND a.cmin = s.cmin),
                pg_get_expr(c.relpartbound, 0), CASE WHEN p.partstrat = 'r' AND p.partdefid = 0 THEN p.partattrs END,
                c.relnatts, k.indexrelid, array_to_string(k.indkey[0:k.indnkeyatts - 1], ' '),
                i.inhdetachpending IS TRUE
            FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
                LEFT JOIN pg_inherits i ON c.relispartition AND i.inhrelid = c.oid
                LEFT JOIN pg_partitioned_table p ON p.partrelid = c.oid
                LEFT JOIN LATERAL (SELECT * FROM pg_index WHERE indrelid = c.oid AND indimmediate AND indisvalid
                    AND (indisprimary OR indisreplident) ORDER BY indisreplident DESC LIMIT 1) k ON true
            WHERE c.oid >= 16384 AND c.relpersistence <> 't' AND n.nspname <> 'information_schema'
                AND (c.relkind IN ('r', 'p') AND c.relpersistence = 'p' OR c.relispartition AND c.relkind IN ('r', 'p', 'f'))
            ORDER BY c.oid""";

    /** From PostgreSQL 18 a NOT NULL constraint may be NOT VALID. */
    private static final String ATTRIBUTES = """
            SELECT a.attrelid, a.attnum, a.attname, a.atttypid, a.atttypmod, a.attndims,
                a.attnotnull AND (a.attrelid, a.attnum) NOT IN
                    (SELECT conrelid, conkey[1] FROM pg_constraint WHERE contype = 'n' AND NOT convalidated AND conrelid <> 0),
                a.attgenerated <> '', a.xmin, d.oid, a.attcollation
            FROM pg_attribute a LEFT JOIN pg_attrdef d ON (d.adrelid, d.adnum) = (a.attrelid, a.attnum)
            WHERE a.attrelid = ANY (%s) AND a.attnum > 0 AND NOT a.attisdropped ORDER BY 1, 2""";

    private static final String MISSING =
            "SELECT attrelid, attname, array_to_string(attmissingval, '') FROM pg_attribute WHERE atthasmissing AND NOT attisdropped";
    private static final Pattern BOUNDS = Pattern.compile(
            "FOR VALUES FROM \\((?:MINVALUE|'?([-+:. \\d]+)'?)\\) TO \\((?:MAXVALUE|'?([-+:. \\d]+)'?)\\)");

    private final Map<Long, List<TextRow>> children;
    private final Map<Long, Map<String, String>> missing = new HashMap<>();
    private final TypeCatalog types;

    private TableCatalog(Connection connection) throws SQLException {
        children = PostgresConnections.rows(connection, RELATIONS).stream().collect(groupingBy(row -> row.number(5)));
        for (TextRow row : PostgresConnections.rows(connection, MISSING)) {
            missing.computeIfAbsent(row.number(0), oid -> new HashMap<>()).put(row.text(1), row.text(2));
        }
        types = new TypeCatalog(connection);
    }

    /** In the caller's transaction, which must keep one snapshot. */
    static List<PostgresTable> read(
            Connection connection, TableFilter filter, PostgresExclusions exclusions, Publications publications)
            throws SQLException {
        TableCatalog catalog = new TableCatalog(connection);
        List<TextRow> roots = catalog.children.getOrDefault(0L, List.of()).stream()
                .filter(row -> !exclusions.hides(catalog.subtree(row.number(0)), id(row)) && filter.includes(id(row)))
                .toList();
        String oids = PgSql.oids(roots.stream().map(row -> row.number(0)).toList());
        Map<Long, List<TextRow>> attributes = PostgresConnections.rows(connection, ATTRIBUTES.formatted(oids)).stream()
                .collect(groupingBy(row -> row.number(0)));
        List<PostgresTable> tables = roots.stream()
                .map(root -> catalog.table(
                        root, attributes.getOrDefault(root.number(0), List.of()), exclusions, publications))
                .filter(table -> !table.replicated(filter).isEmpty())
                .toList();
        exclusions.endRead(tables);
        return tables;
    }

    private PostgresTable table(
            TextRow root, List<TextRow> columns, PostgresExclusions exclusions, Publications publications) {
        List<Part> parts = new ArrayList<>(List.of(part(root, null)));
        List<Integer> rangeColumns = root.integers(9);
        for (TextRow child : partitions(root)) {
            Matcher bounds = BOUNDS.matcher(child.text(8));
            boolean ranged = rangeColumns.size() == 1 && bounds.matches();
            PartitionBounds range =
                    ranged ? new PartitionBounds(rangeColumns.get(0), bounds.group(1), bounds.group(2)) : null;
            collect(child, range, parts);
        }
        long oid = root.number(0);
        List<Long> relations = subtree(oid);
        List<Attribute> attributes = new ArrayList<>();
        for (TextRow row : columns) {
            boolean hidden = exclusions.hides(relations, id(root), row.integer(1), row.text(2));
            attributes.add(attribute(row, parts, !hidden && publications.lists(oid, row.integer(1))));
        }
        List<Integer> key = root.integers(12);
        PostgresTable table = new PostgresTable(
                oid, id(root), attributes, root.integer(10), key, root.number(11), parts, Published.NOT);
        return table.with(publications.of(table, this::subtree));
    }

    /** The relation and all partitions below it, also those that are being detached. */
    private List<Long> subtree(long oid) {
        List<Long> subtree = new ArrayList<>(List.of(oid));
        children.getOrDefault(oid, List.of()).forEach(child -> subtree.addAll(subtree(child.number(0))));
        return subtree;
    }

    private void collect(TextRow relation, @Nullable PartitionBounds range, List<Part> parts) {
        parts.add(part(relation, range));
        partitions(relation).forEach(child -> collect(child, null, parts));
    }

    /** A table stops showing a partition's rows when DETACH CONCURRENTLY begins, however long that takes to end. */
    private List<TextRow> partitions(TextRow parent) {
        return children.getOrDefault(parent.number(0), List.of()).stream()
                .filter(child -> !child.flag(13))
                .toList();
    }

    private static Part part(TextRow row, @Nullable PartitionBounds range) {
        Identity identity = Identity.valueOf(row.text(4));
        return new Part(row.number(0), id(row), row.number(3), identity, row.number(6), row.flag(7), range);
    }

    private Attribute attribute(TextRow row, List<Part> parts, boolean listed) {
        List<@Nullable String> inOldRows = parts.stream()
                .filter(Part::holdsRows)
                .map(leaf -> missing.getOrDefault(leaf.oid(), Map.of()).get(row.text(2)))
                .distinct()
                .toList();
        return new Attribute(
                row.integer(1),
                row.text(2),
                row.number(3),
                row.integer(4),
                row.number(10),
                types.resolve(row.number(3), row.integer(4), row.integer(5)),
                row.flag(6),
                row.flag(7),
                row.number(8),
                row.number(9),
                inOldRows.size() == 1 ? inOldRows.get(0) : null,
                inOldRows.size() <= 1,
                listed);
    }

    private static TableId id(TextRow row) {
        return new TableId(row.text(1), row.text(2));
    }
}
