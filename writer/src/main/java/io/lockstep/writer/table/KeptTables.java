package io.lockstep.writer.table;

import static io.lockstep.writer.sql.Sql.quote;

import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.writer.client.DistributedTable;
import io.lockstep.writer.client.StatementRejected;
import io.lockstep.writer.client.Step;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/**
 * The sharded tables that are no longer written to and never expire, such as the history of a dropped table. No rebuild
 * reaches them, so their rows would leave with a retired shard.
 */
public record KeptTables(ReplicaCatalog catalog, ClickHouseDdl ddl, TableOwnership ownership, ShadowsAndTrash trash) {
    /** Moves their rows to the present shards. It needs no journal: a crash leaves only a shadow table that is not in use. */
    public void spread(Set<TableId> inUse, Consumer<String> warnings) {
        if (catalog.clickHouse().shards().isEmpty()) {
            return;
        }
        Set<TableId> names = new HashSet<>(ownership.tables(catalog.clickHouse()));
        names.removeAll(inUse);
        trash.trashed().forEach(names::remove);
        trash.shadows().forEach(names::remove);
        for (TableId name : names) {
            try {
                catalog.describeOwn(name, ownership).ifPresent(this::spread);
            } catch (StatementRejected | Problem.Refusal failure) {
                warnings.accept(
                        "The rows of " + name + " cannot be moved to the present shards. " + failure.getMessage());
            }
        }
    }

    private void spread(ReplicaTable table) {
        Sharding sharding = table.sharding();
        if (sharding == null
                || table.flaw().isEmpty()
                || DistributedTable.isShared(catalog.clickHouse(), table.uuid())) {
            return;
        } else if (sharding.incomplete()) {
            throw new Problem.Refusal("Some are on no shard of the cluster any more, and queries miss them. Put the"
                    + " missing shard back, or drop the table.");
        } else if (!sharding.alike()) {
            throw new Problem.Refusal("Give its local table " + table.uuid() + " one definition on all shards.");
        }
        TableId name = trash.newShadow(table.name());
        List<String> stored = table.storedColumns();
        ddl.create(table.named(name)).run(catalog.clickHouse());
        ReplicaTable shadow = catalog.describeOwn(name, ownership)
                .orElseThrow(() -> new Problem.Outage(name + " vanished from ClickHouse just now.", null));
        List.of(
                        Step.insertSelect(name, stored, quote(stored) + " FROM " + quote(table.name())),
                        ddl.exchange(table.name(), shadow),
                        ddl.drop(name))
                .forEach(step -> step.run(catalog.clickHouse()));
    }
}
