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
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.LongFunction;

/**
 * The publications that a pipeline reads, at one moment: its own two, or one that somebody else keeps. They are read
 * from the catalog itself, because {@code pg_publication_tables} waits for locks.
 */
public final class Publications {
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

        /** The OID of the catalog row that takes this relation in, or zero. */
        long entry(Part part) {
            PublishedTable entry = tables.get(part.oid());
            return allTables
                    ? oid
                    : entry != null ? entry.oid : schemas.getOrDefault(part.id().namespace(), 0L);
        }
    }

    private final List<Publication> found;
    private final boolean own;
    private final boolean vouchForSlot;

    private Publications(List<Publication> found, boolean own, boolean vouchForSlot) {
        this.vouchForSlot = vouchForSlot;
        this.found = found;
        this.own = own;
    }

    public static Publications read(Connection connection, ObjectNames names) throws SQLException {
        List<TextRow> rows = PostgresConnections.rows(
                connection,
                PUBLICATIONS.formatted(PgSql.text(names.publication()), PgSql.text(names.insertsPublication())));
        List<TextRow> foreign = rows.stream()
                .filter(row ->
                        row.text(1).equals(names.publication()) && !row.text(7).equals(names.signature()))
                .toList();
        Optional<String> second = rows.stream()
                .filter(row -> !row.text(1).equals(names.publication()))
                .map(row -> row.text(7))
                .findFirst();
        if (foreign.isEmpty()
                && second.filter(comment -> !comment.startsWith(names.signature()))
                        .isPresent()) {
            throw new Problem.Refusal("Publication " + names.insertsPublication()
                    + " was not made by this pipeline, which needs that name. Rename it, or give the"
                    + " pipeline another name.");
        }
        boolean from15 = connection.getMetaData().getDatabaseMajorVersion() >= 15;
        List<Publication> found = new ArrayList<>();
        for (TextRow row : foreign.isEmpty() ? rows : foreign) {
            Map<Long, PublishedTable> tables = new HashMap<>();
            String limits = from15 ? "prattrs, prqual IS NOT NULL" : "NULL, false";
            for (TextRow entry : PostgresConnections.rows(connection, TABLES.formatted(limits, row.number(0)))) {
                TableId table = new TableId(entry.text(2), entry.text(3));
                tables.put(
                        entry.number(1), new PublishedTable(entry.number(0), table, entry.integers(4), entry.flag(5)));
            }
            Map<String, Long> schemas = new HashMap<>();
            if (from15) {
                PostgresConnections.rows(connection, SCHEMAS + row.number(0))
                        .forEach(entry -> schemas.put(entry.text(1), entry.number(0)));
            }
            found.add(new Publication(
                    row.number(0),
                    row.text(1),
                    row.flag(2),
                    row.flag(3),
                    row.flag(4),
                    row.flag(5),
                    row.flag(6),
                    tables,
                    schemas));
        }
        found.sort(Comparator.comparing(Publication::oid));
        return new Publications(
                List.copyOf(found),
                foreign.isEmpty(),
                second.filter(names.slotSignature()::equals).isPresent());
    }

    /** Whether Lockstep creates and keeps them. */
    public boolean own() {
        return own;
    }

    public boolean complete() {
        return !own || found.size() == 2;
    }

    public List<Publication> all() {
        return found;
    }

    public Optional<Publication> named(String name) {
        return found.stream().filter(each -> each.name.equals(name)).findFirst();
    }

    /** Changes when one is dropped and made again, after which the slot cannot decode the log in between. */
    public String identity() {
        return found.stream().map(each -> Long.toString(each.oid)).collect(joining("-"));
    }

    /** As pgoutput wants them. */
    public String names() {
        return found.stream().map(each -> PgSql.name(each.name)).collect(joining(","));
    }

    /** Whether the pipeline's own publications say that it made its slot. */
    public boolean vouchForSlot() {
        return vouchForSlot;
    }

    boolean lists(long table, int column) {
        return found.stream()
                .map(each -> each.tables.get(table))
                .allMatch(entry -> entry == null || entry.columns.isEmpty() || entry.columns.contains(column));
    }

    /** An entry for a partitioned table takes in its {@code lineage}: itself and every partition below it. */
    PostgresTable.Published of(PostgresTable table, LongFunction<List<Long>> lineage) {
        Set<Long> inserts = new HashSet<>();
        Set<Long> changes = new HashSet<>();
        Set<Long> entries = new TreeSet<>();
        boolean truncates = true;
        for (Publication publication : found) {
            Set<Long> taken = new HashSet<>();
            for (Part part : table.parts()) {
                if (!taken.contains(part.oid()) && publication.entry(part) != 0) {
                    entries.add(publication.entry(part));
                    taken.addAll(lineage.apply(part.oid()));
                }
            }
            if (publication.viaRoot && !taken.isEmpty()) {
                entries.addAll(detaching(table, lineage));
            }
            inserts.addAll(publication.inserts ? taken : Set.of());
            changes.addAll(publication.changes ? taken : Set.of());
            truncates &= publication.truncates && !(publication.viaRoot && table.partitioned());
        }
        if (entries.isEmpty()) {
            return PostgresTable.Published.NOT;
        }
        List<Part> leaves = table.leaves();
        Coverage coverage = !leaves.stream()
                        .allMatch(leaf ->
                                inserts.contains(leaf.oid()) && leaf.identity() != PostgresTable.Identity.UNLOGGED)
                ? Coverage.SOME
                : leaves.stream().allMatch(leaf -> changes.contains(leaf.oid()))
                        ? Coverage.EVERYTHING
                        : Coverage.INSERTS;
        return new PostgresTable.Published(coverage, entries.toString(), truncates, own);
    }

    /** Until their detach ends, an older transaction's rows in these partitions can still come under the root's name. */
    private static Set<Long> detaching(PostgresTable table, LongFunction<List<Long>> lineage) {
        Set<Long> oids = new HashSet<>(lineage.apply(table.oid()));
        table.parts().forEach(part -> oids.remove(part.oid()));
        return oids;
    }
}
