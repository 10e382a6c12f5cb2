package io.lockstep.source.postgres.catalog;

import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import io.lockstep.config.filter.TableFilter;
import io.lockstep.model.Change;
import io.lockstep.model.ColumnOrigin;
import io.lockstep.model.ColumnType;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.TableSchema;
import io.lockstep.model.Verbatim;
import io.lockstep.source.postgres.catalog.PostgresTable.Attribute;
import io.lockstep.source.postgres.catalog.PostgresTable.Part;
import io.lockstep.source.postgres.value.PostgresTextValues;
import io.lockstep.source.postgres.value.PostgresType;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Works out the schema changes between two definitions of a table, renames aside: PostgreSQL logs no DDL. */
public final class TableDiff {
    private final PostgresTable old;
    private final PostgresTable now;
    private final TableFilter filter;
    private final Survivors survivors;
    private final List<SchemaChange> changes = new ArrayList<>();
    private boolean copied;

    public TableDiff(PostgresTable old, PostgresTable now, TableFilter filter, Survivors survivors) {
        this.old = old;
        this.now = now;
        this.filter = filter;
        this.survivors = survivors;
        diffColumns();
        Optional<String> reason = reasonToCopy();
        if (reason.isPresent()) {
            changes.add(new Change.RequestBackfill(now.id(), reason.get()));
            copied = true;
        } else {
            removedParts()
                    .forEach(part -> changes.add(deleteRange(now, part, filter).orElseThrow()));
        }
    }

    public List<SchemaChange> changes() {
        return changes;
    }

    /** Whether the changes cause a backfill. */
    public boolean copied() {
        return copied;
    }

    /** Whether columns were both added and dropped, so that an older row may seem to fit and hold other columns. */
    public boolean reshuffled() {
        int added = now.lastNumber() - old.lastNumber();
        return added > 0 && now.attributes().size() < old.attributes().size() + added;
    }

    /** What a TRUNCATE of these relations does to the table. */
    public static List<SchemaChange> truncate(PostgresTable table, Set<Long> oids, TableFilter filter) {
        List<Part> truncated = table.leaves().stream()
                .filter(leaf -> oids.contains(leaf.oid()))
                .toList();
        if (oids.contains(table.oid()) || truncated.size() == table.leaves().size()) {
            return List.of(new SchemaChange.Truncate(table.id()));
        }
        List<SchemaChange> deletes = truncated.stream()
                .flatMap(leaf -> deleteRange(table, leaf, filter).stream())
                .toList();
        return !truncated.isEmpty() && deletes.size() == truncated.size()
                ? deletes
                : List.of(new Change.RequestBackfill(table.id(), "a partition was truncated"));
    }

    /** Removes a partition's rows, if they are a range that the replica can find. */
    private static Optional<SchemaChange> deleteRange(PostgresTable table, Part part, TableFilter filter) {
        PostgresTable.PartitionBounds range = part.range();
        if (range == null) {
            return Optional.empty();
        }
        return table.attribute(range.column())
                .filter(column -> table.replicated(filter).contains(column) && isExactIn(column.type(), range))
                .map(column -> new SchemaChange.DeleteRange(
                        table.id(),
                        column.name(),
                        parse(column.type(), range.from()),
                        parse(column.type(), range.until())));
    }

    private static boolean isExactIn(PostgresType type, PostgresTable.PartitionBounds range) {
        ColumnType column = type.columnType();
        return (column instanceof ColumnType.Int
                        || column instanceof ColumnType.Date
                        || column instanceof ColumnType.Timestamp)
                && !(parse(type, range.from()) instanceof Verbatim)
                && !(parse(type, range.until()) instanceof Verbatim);
    }

    private static @Nullable Object parse(PostgresType type, @Nullable String text) {
        return text == null ? null : PostgresTextValues.decode(type, text);
    }

    private void diffColumns() {
        TableSchema before = old.schema(filter).renamed(now.id());
        TableSchema after = now.schema(filter);
        Map<Integer, Attribute> had = old.replicated(filter).stream().collect(toMap(Attribute::number, each -> each));
        boolean rewritten = !files(old).equals(files(now));
        boolean retyped = rewritten
                && now.replicated(filter).stream().anyMatch(column -> mayBeRetyped(column, had.get(column.number())))
                && !survivors.includeRow(now.parts().get(0), old.leaves());
        List<ColumnOrigin> origins = now.replicated(filter).stream()
                .map(column -> origin(column, had.get(column.number()), rewritten, retyped))
                .toList();
        if (!after.equals(before)
                || !origins.equals(
                        before.names().stream().map(ColumnOrigin.Kept::new).toList())) {
            changes.add(new SchemaChange.Alter(after, origins));
            copied = !old.key().equals(now.key()) && !(before.keyless() && after.keyless());
            copied |= origins.stream()
                    .anyMatch(origin ->
                            origin instanceof ColumnOrigin.Converted || origin instanceof ColumnOrigin.Computed);
        }
    }

    private static List<Long> files(PostgresTable table) {
        return table.parts().stream().map(Part::fileNode).toList();
    }

    /**
     * ALTER TYPE touches the column's catalog row, and makes its default anew. Other DDL touches that row too, and so
     * does VACUUM FULL where it clears a missing value.
     */
    private static boolean mayBeRetyped(Attribute column, @Nullable Attribute was) {
        return was != null
                && column.version() != was.version()
                && (column.expression() == 0 || column.expression() != was.expression());
    }

    /** @param retyped whether the table's rewrite may have been that of an ALTER TYPE */
    private ColumnOrigin origin(Attribute column, @Nullable Attribute was, boolean rewritten, boolean retyped) {
        if (was == null) {
            String missing = column.missing();
            Object value = missing == null ? PostgresTextValues.ofNull(column.type()) : parse(column.type(), missing);
            // A rewrite clears missing values, so a column that has one was added after it.
            boolean provable = column.number() > old.lastNumber()
                    && (!rewritten || missing != null)
                    && column.uniform()
                    && !column.generated();
            return provable && (value != null || !column.notNull())
                    ? new ColumnOrigin.Filled(value)
                    : new ColumnOrigin.Computed();
        }
        boolean converted = (retyped && mayBeRetyped(column, was))
                || (column.generated() && column.expression() != was.expression())
                || !column.type().readsLike(was.type());
        return converted ? new ColumnOrigin.Converted(was.name()) : new ColumnOrigin.Kept(was.name());
    }

    private Optional<String> reasonToCopy() {
        if (old.published().coverage() != now.published().coverage()
                || !old.published().entries().equals(now.published().entries())) {
            return Optional.of("its place in the publications changed");
        }
        if (mayHaveMisreadRows()) {
            return Optional.of("one column took the place of another");
        }
        if (old.keyIndex() != now.keyIndex()
                && !copied
                && !now.leaves().stream().allMatch(TableDiff::isAlwaysKeyed)
                && !(old.key().equals(now.key()) && survivors.includeKey(now))) {
            return Optional.of("its key was dropped and made again");
        }
        // A copy that is under way goes by the key's order.
        if (!copied && !keyCollations(old).equals(keyCollations(now))) {
            return Optional.of("its key sorts in another order");
        }
        Map<Long, Part> oldParts = old.parts().stream().collect(toMap(Part::oid, part -> part));
        for (Part part : now.parts()) {
            Part was = oldParts.get(part.oid());
            if (was == null ? !part.createdAsPartition() : was.attachXid() != part.attachXid()) {
                return Optional.of("partition " + part.id() + " was attached");
            }
            if (!now.published().truncates()
                    && was != null
                    && was.fileNode() != part.fileNode()
                    && !survivors.includeRow(part, List.of(part))) {
                return Optional.of(part.id() + " may have been truncated, which its publication does not show");
            }
        }
        return removedParts()
                .filter(part -> !now.published().membersOnly()
                        || deleteRange(now, part, filter).isEmpty()
                        || hasDefaultPartition())
                .map(part -> "partition " + part.id() + " was dropped or detached")
                .findFirst();
    }

    private static List<Long> keyCollations(PostgresTable table) {
        return table.keyColumns().stream().map(Attribute::collation).toList();
    }

    /** While such a table has no key, PostgreSQL refuses the updates and deletes that the replica could not follow. */
    private static boolean isAlwaysKeyed(Part leaf) {
        return leaf.identity() == PostgresTable.Identity.PRIMARY_KEY || leaf.identity() == PostgresTable.Identity.INDEX;
    }

    private boolean hasDefaultPartition() {
        return now.parts().size() > 1 && now.parts().stream().allMatch(part -> part.range() == null);
    }

    private Stream<Part> removedParts() {
        Set<Long> remaining = now.parts().stream().map(Part::oid).collect(toSet());
        return old.parts().stream().filter(part -> !remaining.contains(part.oid()));
    }

    /**
     * pgoutput names columns but does not number them. A new row passes for an old one if the last column's place has
     * gone to a new column of its type. Partitions order their columns freely, so there any reused name counts.
     */
    private boolean mayHaveMisreadRows() {
        if (now.partitioned()) {
            Map<String, Integer> numbers = old.attributes().stream().collect(toMap(Attribute::name, Attribute::number));
            return reshuffled()
                    || now.attributes().stream()
                            .anyMatch(each -> numbers.getOrDefault(each.name(), each.number()) != each.number());
        }
        List<Attribute> added = now.attributes().stream()
                .filter(column -> column.number() > old.lastNumber())
                .toList();
        boolean anyDropped =
                now.attributes().size() - added.size() < old.attributes().size();
        boolean addedThenDropped = added.size() < now.lastNumber() - old.lastNumber();
        ColumnType last = old.attributes().stream()
                .filter(column -> !column.generated())
                .map(column -> column.type().columnType())
                .reduce((first, second) -> second)
                .orElse(null);
        boolean lookalike =
                added.stream().anyMatch(column -> column.type().columnType().equals(last));
        return anyDropped && (addedThenDropped || lookalike);
    }
}
