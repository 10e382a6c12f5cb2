package io.lockstep.source.postgres.catalog;

import static java.util.stream.Collectors.joining;

import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.source.postgres.catalog.PostgresTable.Coverage;
import io.lockstep.source.postgres.catalog.PostgresTable.Part;
import io.lockstep.source.postgres.connection.ObjectNames;
import io.lockstep.source.postgres.connection.PgSql;
import io.lockstep.source.postgres.connection.PostgresConnections;
import io.lockstep.source.postgres.connection.TextRow;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.LongFunction;

/**
 * The publications that a pipeline reads, at one moment: its own two, or one that the user keeps. They are read from
 * the catalog tables, because {@code pg_publication_tables} waits for locks.
 *
 * @param own whether Lockstep creates and keeps them
 * @param claimsSlot whether their comment says that this pipeline created its slot
 */
public record Publications(List<Publication> all, boolean own, boolean claimsSlot) {
    private static final String PUBLICATIONS = """
            SELECT p.oid, pubname, puballtables, pubinsert, pubupdate AND pubdelete, pubtruncate, pubviaroot, d.description
            FROM pg_publication p
                LEFT JOIN pg_description d ON (d.objoid, d.classoid) = (p.oid, 'pg_publication'::regclass)
            WHERE pubname IN (%s, %s)""";
    private static final String TABLES = """
            SELECT r.oid, prrelid, n.nspname, c.relname, %s
            FROM pg_publication_rel r JOIN pg_class c ON c.oid = prrelid JOIN pg_namespace n ON n.oid = c.relnamespace
            WHERE prpubid = %d""";
    private static final String SCHEMAS =
            "SELECT p.oid, nspname FROM pg_publication_namespace p JOIN pg_namespace n ON n.oid = pnnspid WHERE pnpubid = ";

    /** A table that a publication names. With no {@code columns} it has them all. */
    public record PublishedTable(long oid, TableId table, List<Integer> columns, boolean filtered) {}

    public record Publication(
            long oid,
            String name,
            boolean allTables,
            boolean inserts,
            boolean changes,
            boolean truncates,
            boolean viaRoot,
            Map<Long, PublishedTable> tables,
            Map<String, Long> schemas) {

        /** The OID of the catalog row that publishes this relation, or zero. */
        long entry(Part part) {
            PublishedTable entry = tables.get(part.oid());
            return allTables
                    ? oid
                    : entry != null ? entry.oid : schemas.getOrDefault(part.id().namespace(), 0L);
        }
    }

    public static Publications read(Connection connection, ObjectNames names) throws SQLException {
        List<TextRow> rows = PostgresConnections.rows(
                connection,
                PUBLICATIONS.formatted(PgSql.text(names.publication()), PgSql.text(names.insertsPublication())));
        List<TextRow> foreign = rows.stream()
                .filter(row ->
                        row.text(1).equals(names.publication()) && !row.text(7).equals(names.signature()))
                .toList();
        String insertsComment = rows.stream()
                .filter(row -> !row.text(1).equals(names.publication()))
                .map(row -> row.text(7))
                .findFirst()
                .orElse(names.signature());
        if (foreign.isEmpty() && !insertsComment.startsWith(names.signature())) {
            throw new Problem.Refusal("Publication " + names.insertsPublication()
                    + " was not made by this pipeline, which needs that name. Rename it, or give the"
                    + " pipeline another name.");
        }
        List<Publication> found = new ArrayList<>();
        for (TextRow row : foreign.isEmpty() ? rows : foreign) {
            found.add(publication(connection, row));
        }
        found.sort(Comparator.comparing(Publication::oid));
        return new Publications(List.copyOf(found), foreign.isEmpty(), insertsComment.equals(names.slotSignature()));
    }

    private static Publication publication(Connection connection, TextRow row) throws SQLException {
        long oid = row.number(0);
        boolean from15 = connection.getMetaData().getDatabaseMajorVersion() >= 15;
        Map<Long, PublishedTable> tables = new HashMap<>();
        String limits = from15 ? "prattrs, prqual IS NOT NULL" : "NULL, false";
        for (TextRow entry : PostgresConnections.rows(connection, TABLES.formatted(limits, oid))) {
            TableId table = new TableId(entry.text(2), entry.text(3));
            tables.put(entry.number(1), new PublishedTable(entry.number(0), table, entry.integers(4), entry.flag(5)));
        }
        Map<String, Long> schemas = new HashMap<>();
        if (from15) {
            PostgresConnections.rows(connection, SCHEMAS + oid)
                    .forEach(entry -> schemas.put(entry.text(1), entry.number(0)));
        }
        return new Publication(
                oid, row.text(1), row.flag(2), row.flag(3), row.flag(4), row.flag(5), row.flag(6), tables, schemas);
    }

    public boolean complete() {
        return !own || all.size() == 2;
    }

    public boolean has(String name) {
        return all.stream().anyMatch(each -> each.name.equals(name));
    }

    /** Changes when one is dropped and made again, after which the slot cannot decode the log in between. */
    public String identity() {
        return all.stream().map(each -> Long.toString(each.oid)).collect(joining("-"));
    }

    /** The value of pgoutput's option {@code publication_names}. */
    public String names() {
        return all.stream().map(each -> PgSql.name(each.name)).collect(joining(","));
    }

    boolean lists(long table, int column) {
        return all.stream()
                .map(each -> each.tables.get(table))
                .allMatch(entry -> entry == null || entry.columns.isEmpty() || entry.columns.contains(column));
    }

    /** How a table is published. An entry for a partitioned table covers its {@code subtree}: all partitions too. */
    PostgresTable.Published of(PostgresTable table, LongFunction<List<Long>> subtree) {
        Set<Long> inserts = new HashSet<>();
        Set<Long> changes = new HashSet<>();
        Set<Long> entries = new TreeSet<>();
        boolean truncates = true;
        for (Publication publication : all) {
            Set<Long> covered = new HashSet<>();
            for (Part part : table.parts()) {
                if (!covered.contains(part.oid()) && publication.entry(part) != 0) {
                    entries.add(publication.entry(part));
                    covered.addAll(subtree.apply(part.oid()));
                }
            }
            if (publication.viaRoot && !covered.isEmpty()) {
                entries.addAll(detaching(table, subtree));
            }
            inserts.addAll(publication.inserts ? covered : Set.of());
            changes.addAll(publication.changes ? covered : Set.of());
            truncates &= publication.truncates && !(publication.viaRoot && table.partitioned());
        }
        if (entries.isEmpty()) {
            return PostgresTable.Published.NOT;
        }
        List<Part> leaves = table.leaves();
        boolean allInserts = leaves.stream().allMatch(leaf -> inserts.contains(leaf.oid()) && !leaf.unlogged());
        boolean allChanges = leaves.stream().allMatch(leaf -> changes.contains(leaf.oid()));
        Coverage coverage = !allInserts ? Coverage.SOME : allChanges ? Coverage.EVERYTHING : Coverage.INSERTS;
        return new PostgresTable.Published(coverage, entries.toString(), truncates, own);
    }

    /** Until their detach ends, an older transaction's rows in these partitions can still come under the root's name. */
    private static Set<Long> detaching(PostgresTable table, LongFunction<List<Long>> subtree) {
        Set<Long> oids = new HashSet<>(subtree.apply(table.oid()));
        table.parts().forEach(part -> oids.remove(part.oid()));
        return oids;
    }
}
