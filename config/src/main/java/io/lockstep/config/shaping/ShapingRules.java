package io.lockstep.config.shaping;

import io.lockstep.config.filter.TableFilter;
import io.lockstep.model.TableId;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * How the configuration shapes tables.
 *
 * @param masks the first that covers a column counts
 * @param conditions those of a table's most specific keys, of which it should have one at most
 * @param named whether a key gives a table its name, or merges it into another
 * @param mergedTables every table that shards are merged into
 * @param configured whether any key shapes any table
 */
public record ShapingRules(
        List<Mask> masks,
        Function<TableId, List<Condition>> conditions,
        Predicate<TableId> named,
        Set<TableId> mergedTables,
        boolean configured) {
    /** The copy that an online schema change makes of a table has its condition too. */
    public Optional<Condition> condition(TableId table) {
        return mostSpecific(table).stream().findFirst();
    }

    /** Whether it has different conditions of which none is more specific than the others. */
    public boolean hasRivalConditions(TableId table) {
        return mostSpecific(table).size() > 1;
    }

    private List<Condition> mostSpecific(TableId table) {
        return TableFilter.withOriginals(table)
                .map(conditions)
                .filter(found -> !found.isEmpty())
                .findFirst()
                .orElse(List.of());
    }

    public Optional<Mask> mask(TableId table, String column) {
        return masks.stream().filter(mask -> mask.covers(table, column)).findFirst();
    }
}
