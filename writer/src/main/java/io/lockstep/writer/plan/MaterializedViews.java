package io.lockstep.writer.plan;

import static io.lockstep.writer.sql.Sql.quote;

import io.lockstep.model.TableSchema;
import io.lockstep.writer.client.Step;
import io.lockstep.writer.table.InsertBlocks;
import io.lockstep.writer.table.ReplicaCatalog;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.table.RowMetadata;
import io.lockstep.writer.type.ReplicaColumn;
import io.lockstep.writer.type.ReplicaType;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/**
 * Catches up a table's materialized views, which are attached by name and so miss the rows written to its shadow.
 *
 * @param period two versions that are a multiple of this apart come from one change, in two runs
 */
public record MaterializedViews(ReplicaCatalog catalog, long period) {
    /**
     * Two tables that are about to exchange their names.
     *
     * @param copies the versions of the rows that backfills wrote to the shadow table
     */
    public record Exchange(TableSchema schema, ReplicaTable old, ReplicaTable shadow, List<Long> copies) {}

    /**
     * The step that shows them the rows which the old table did not take, after the exchange. It writes those rows again
     * at the versions that they have, which changes nothing in the table.
     *
     * @param incomplete whether the old table may lack copied rows too. Finding those takes all of its keys.
     * @param converted its columns whose values the source has changed
     */
    public Optional<Step> catchUp(Exchange exchange, boolean incomplete, List<String> converted) {
        ReplicaTable old = exchange.old();
        ReplicaTable shadow = exchange.shadow();
        if (!catalog.feedsViews(old.name())) {
            return Optional.empty();
        }
        String copied = "has(" + exchange.copies() + ", "
                + RowMetadata.plainVersion(quote(shadow.engine().version())) + ")";
        String from = " FROM " + quote(old.name()) + " WHERE ";
        String changes = from + "NOT " + copied;
        String unseen = old.versioned() ? changes + " AND " + notIn(exchange, changes) : changes;
        List<String> key = exchange.schema().key();
        if (incomplete && !key.isEmpty() && key.stream().allMatch(name -> isAlike(exchange, name, converted))) {
            unseen += " OR (" + copied + " AND " + text(key) + " GLOBAL NOT IN (SELECT " + text(key) + " FROM "
                    + quote(shadow.name()) + " UNION ALL SELECT " + text(key) + changes + "))";
        }
        List<String> stored = shadow.storedColumns();
        // Nothing else writes to the table until the journal has ended, so a further block is this step's.
        String done = new InsertBlocks(catalog.clickHouse()).insertedSinceNow(shadow.name(), old.name());
        return Optional.of(new Step(
                Step.insertSelect(old.name(), stored, quote(stored) + unseen).sql(), done));
    }

    /** A merge may have taken a replaced row from the old table, so of those only the ones after its last count. */
    private String notIn(Exchange exchange, String changes) {
        ReplicaTable successor = exchange.shadow();
        ReplicaTable old = exchange.old().named(successor.name());
        String stored = quote(successor.engine().version());
        String version = RowMetadata.plainVersion(stored);
        String oldVersion = RowMetadata.plainVersion(quote(old.engine().version()));
        String oldRows = " FROM " + quote(old.name()) + " WHERE " + oldVersion + " BETWEEN (SELECT min(" + version + ")"
                + changes + ") AND " + RowMetadata.HIGHEST_ADOPTABLE;
        String key = quote(successor.storedColumns().stream()
                .filter(successor.keyColumns()::contains)
                .toList());
        // GLOBAL, here and elsewhere, since with shards the old table may be on the initiator alone.
        return version + " GLOBAL NOT IN (SELECT " + oldVersion + oldRows + ") AND " + notReplayed(exchange, changes)
                + " AND (" + version + " > (SELECT max("
                + oldVersion
                + ")" + oldRows + ") OR (" + key + ", " + stored + ") IN (SELECT " + key + ", max(" + stored + ")"
                + changes
                + " GROUP BY " + key + "))";
    }

    /** A crash may leave a change in one of the tables alone, and the replay then gives the other a later version. */
    private String notReplayed(Exchange exchange, String changes) {
        ReplicaTable old = exchange.old();
        ReplicaTable shadow = exchange.shadow();
        List<String> keys = shadow.storedColumns().stream()
                .filter(old.storedColumns()::contains)
                .filter(name ->
                        old.keyColumns().contains(name) || shadow.keyColumns().contains(name))
                .toList();
        boolean keyless = exchange.schema().keyless();
        if (!keys.containsAll(shadow.keyColumns()) && (keyless || !keys.containsAll(old.keyColumns()))) {
            return "1";
        }
        // A keyless row is written once, and deleted at a version above 2^63.
        Function<ReplicaTable, String> change = table -> {
            String version = quote(table.engine().version());
            String slot = keyless
                    ? version + " >= " + RowMetadata.RETIRED
                    : RowMetadata.plainVersion(version) + " % " + period;
            return text(keys) + ", " + slot;
        };
        return "(" + change.apply(shadow) + ") GLOBAL NOT IN (SELECT " + change.apply(old) + " FROM "
                + quote(shadow.name()) + " WHERE " + text(keys) + " IN (SELECT " + text(keys) + changes + "))";
    }

    /** Whether a row has the same text in this column of both tables. */
    private static boolean isAlike(Exchange exchange, String name, List<String> converted) {
        ReplicaColumn old = exchange.old().column(name).orElse(null);
        ReplicaColumn now = exchange.shadow().column(name).orElseThrow();
        return old != null
                && (old.type().equals(now.type())
                        ? !converted.contains(name)
                        : old.parsed() instanceof ReplicaType.IntType && now.parsed() instanceof ReplicaType.IntType);
    }

    private static String text(List<String> columns) {
        return "toString(tuple(" + quote(columns) + "))";
    }
}
