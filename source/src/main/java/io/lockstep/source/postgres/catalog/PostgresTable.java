package io.lockstep.source.postgres.catalog;

import io.lockstep.config.filter.TableFilter;
import io.lockstep.model.Column;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.source.postgres.value.PostgresType;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A table as the catalog described it at one moment. Its OID and column numbers identify it across renames. It is saved
 * as JSON in the source state, see {@link PostgresState}.
 *
 * @param lastNumber the highest column number ever given out
 * @param key column numbers
 * @param parts the table itself, then its partitions at every level
 */
public record PostgresTable(
        long oid,
        TableId id,
        List<Attribute> attributes,
        int lastNumber,
        List<Integer> key,
        long keyIndex,
        List<Part> parts,
        Published published) {

    /**
     * A column.
     *
     * @param version the transaction that last changed its catalog row
     * @param expression the OID of its default or generation expression, or zero; ALTER TYPE makes a new one
     * @param missing its text in the rows that are older than the column
     * @param uniform false if partitions differ in {@code missing}
     * @param listed false if the publication's column list leaves it out, or it was excluded under an earlier name
     */
    public record Attribute(
            int number,
            String name,
            long typeOid,
            int modifier,
            long collation,
            PostgresType type,
            boolean notNull,
            boolean generated,
            long version,
            long expression,
            @Nullable String missing,
            boolean uniform,
            boolean listed) {
        public boolean numeric() {
            return type.base() == TypeCatalog.NUMERIC;
        }

        Attribute withoutMissing() {
            return new Attribute(
                    number,
                    name,
                    typeOid,
                    modifier,
                    collation,
                    type,
                    notNull,
                    generated,
                    version,
                    expression,
                    null,
                    uniform,
                    listed);
        }

        Column column() {
            return new Column(name, type.columnType(), !notNull && type.dimensions() == 0);
        }
    }

    /**
     * A relation that holds rows of the table, or partitions of it.
     *
     * @param fileNode changes when the rows are rewritten or truncated; zero unless it holds rows itself
     * @param attachXid the transaction that made it a partition
     * @param createdAsPartition if so, it never had a row that was not the table's
     * @param range the rows that it alone holds, where that is a range of one column
     */
    public record Part(
            long oid,
            TableId id,
            long fileNode,
            Identity identity,
            long attachXid,
            boolean createdAsPartition,
            @Nullable PartitionBounds range) {
        boolean holdsRows() {
            return fileNode != 0;
        }

        public boolean unlogged() {
            return identity == Identity.UNLOGGED;
        }
    }

    /** A range partition's bounds. A null bound is open. */
    record PartitionBounds(
            int column, @Nullable String from, @Nullable String until) {}

    /** The replica identity: what the WAL says about the row that an update or a delete changes. */
    public enum Identity {
        PRIMARY_KEY,
        INDEX,
        FULL,
        NONE,
        UNLOGGED
    }

    /**
     * What the publications let through.
     *
     * @param entries the catalog rows that say so: when they change, changes may have been missed
     * @param truncates whether the stream shows each TRUNCATE, also of one partition
     * @param membersOnly whether a partition's changes stop coming once it is detached
     */
    public record Published(Coverage coverage, String entries, boolean truncates, boolean membersOnly) {
        static final Published NOT = new Published(Coverage.NOTHING, "", false, false);
    }

    public enum Coverage {
        EVERYTHING,
        INSERTS,
        /** Not even every insert. */
        SOME,
        NOTHING
    }

    public boolean partitioned() {
        return !parts.get(0).holdsRows();
    }

    public List<Part> leaves() {
        return parts.stream().filter(Part::holdsRows).toList();
    }

    public boolean unpublished() {
        return published.coverage == Coverage.NOTHING;
    }

    /** Whether the stream shows some of its changes, but not all. */
    public boolean partlyPublished() {
        return published.coverage == Coverage.INSERTS || published.coverage == Coverage.SOME;
    }

    /** Whether every update and delete can be published without making it fail. */
    public boolean identified() {
        return leaves().stream().allMatch(leaf -> leaf.identity != Identity.NONE);
    }

    Optional<Attribute> attribute(int number) {
        return attributes.stream().filter(each -> each.number == number).findFirst();
    }

    public List<Attribute> keyColumns() {
        return key.stream().map(number -> attribute(number).orElseThrow()).toList();
    }

    public List<Attribute> replicated(TableFilter filter) {
        return attributes.stream()
                .filter(each -> each.listed && filter.includes(id, each.name))
                .toList();
    }

    public TableSchema schema(TableFilter filter) {
        List<Attribute> columns = replicated(filter);
        List<Attribute> keyColumns = keyColumns();
        List<String> keyNames = columns.containsAll(keyColumns)
                ? keyColumns.stream().map(Attribute::name).toList()
                : List.of();
        List<Column> shown = columns.stream()
                .map(each -> each.column().with(filter.shaped() ? PostgresDeclarations.of(each) : null))
                .toList();
        return new TableSchema(id, shown, keyNames, List.of());
    }

    /** As it is tracked while it is set aside. The return of its publication then causes a backfill. */
    public PostgresTable setAside() {
        return with(Published.NOT);
    }

    /** Without the values of old rows in added columns, which matter only at the moment of adding. */
    public PostgresTable withoutMissing() {
        List<Attribute> bare =
                attributes.stream().map(Attribute::withoutMissing).toList();
        return new PostgresTable(oid, id, bare, lastNumber, key, keyIndex, parts, published);
    }

    public PostgresTable with(Published other) {
        return new PostgresTable(oid, id, attributes, lastNumber, key, keyIndex, parts, other);
    }
}
