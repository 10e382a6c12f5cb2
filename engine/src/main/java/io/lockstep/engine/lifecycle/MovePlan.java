package io.lockstep.engine.lifecycle;

import static java.util.stream.Collectors.toSet;

import io.lockstep.config.Settings;
import io.lockstep.config.shaping.ShapingRules;
import io.lockstep.engine.table.Replica;
import io.lockstep.model.Problem;
import io.lockstep.model.Shaping;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.writer.table.MergedTable;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Which replica tables a changed {@code name} or {@code merge_into} moves, and whether they can. Changes nothing. */
public final class MovePlan {
    private final Settings settings;
    private final Replica replica;
    private final Collection<SavedTable> saved;
    private final Map<TableId, TableSchema> schemas;
    private final List<SavedTable> moving;
    private final Set<TableId> vacated;
    private final List<MergedTable> merged;

    /** A table as the last run left it. */
    public record SavedTable(TableSchema schema, TableId replica) {}

    /** @param schemas as they are configured now */
    public MovePlan(
            Settings settings, Replica replica, Collection<SavedTable> saved, Map<TableId, TableSchema> schemas) {
        this.settings = settings;
        this.replica = replica;
        this.saved = saved;
        this.schemas = schemas;
        this.moving = saved.stream().filter(this::moves).toList();
        this.vacated = moving.stream().map(SavedTable::replica).collect(toSet());
        this.merged = moving.isEmpty()
                ? List.of()
                : MergedTable.all(replica.clickHouse()).stream()
                        .map(this::merged)
                        .toList();
    }

    public List<SavedTable> moving() {
        return moving;
    }

    /** The merged tables that lose every shard, and so free their names. */
    List<TableId> emptied() {
        return merged.stream()
                .filter(table -> vacated.containsAll(table.shards()))
                .map(MergedTable::name)
                .toList();
    }

    /** Throws a refusal if a new name is taken, or if a filter or mask would stay behind with the old one. */
    public void require() {
        Set<TableId> taken = new HashSet<>(
                replica.catalog().find(moving.stream().map(this::name).toList()).keySet());
        saved.forEach(table -> taken.add(table.replica()));
        taken.removeAll(vacated);
        emptied().forEach(taken::remove);
        for (SavedTable table : moving) {
            if (!taken.add(name(table))) {
                throw new Problem.Refusal(table.replica() + " cannot move to " + name(table)
                        + ", which is another table's name. Rename or drop that table, or choose another name.");
            }
            requireKeysMoved(table);
        }
        settings.shaping().mergedTables().stream()
                .filter(name -> !vacated.contains(name))
                .forEach(name -> merged(name).requireFreeName());
    }

    private void requireKeysMoved(SavedTable table) {
        TableId old = merged.stream()
                .filter(one -> one.reads(table.replica()))
                .map(MergedTable::name)
                .findFirst()
                .orElse(table.replica());
        ShapingRules rules = settings.shaping();
        Shaping was = table.schema().shaping();
        TableSchema now = schemas.getOrDefault(table.schema().id(), table.schema());
        boolean unfiltered = was.filtered()
                && !now.shaping().filtered()
                && rules.condition(old).isPresent();
        boolean unmasked = now.names().stream()
                .anyMatch(column -> !was.mask(column).isEmpty()
                        && now.shaping().mask(column).isEmpty()
                        && rules.mask(old, column).isPresent());
        if (unfiltered || unmasked) {
            throw new Problem.Refusal(now.id() + " would lose its " + (unfiltered ? "filter" : "mask")
                    + ", whose key still has the old name " + old + ". Give that key the new name, or remove it.");
        }
    }

    private boolean moves(SavedTable table) {
        TableSchema now = schemas.get(table.schema().id());
        return now != null
                && (now.shaping().named() || table.schema().shaping().named())
                && !name(table).equals(table.replica())
                && replica.trash().canMove(table.replica(), name(table))
                && replica.describeOwn(table.replica()).isPresent();
    }

    private MergedTable merged(TableId name) {
        return new MergedTable(replica.clickHouse(), replica.ddl(), name);
    }

    private TableId name(SavedTable table) {
        return settings.naming().replicaOf(table.schema().id());
    }
}
