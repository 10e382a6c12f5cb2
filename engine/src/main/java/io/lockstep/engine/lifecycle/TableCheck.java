package io.lockstep.engine.lifecycle;

import io.lockstep.config.Settings;
import io.lockstep.model.TableId;
import io.lockstep.model.source.Source;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.consistent.ViewPublisher;
import io.lockstep.writer.table.ReplicaCatalog;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.table.TableOwnership;
import java.util.Collection;
import java.util.List;

/** Checks that a pipeline's replica tables do not belong to another pipeline. */
public final class TableCheck {
    private TableCheck() {}

    /** Makes the existing replica tables of a stopped pipeline its own, and returns those that were not. */
    public static List<TableId> adopt(Settings settings, Source source) {
        return LeaderElection.whileStopped(settings, source, leader -> {
            TableOwnership ownership = new TableOwnership(settings);
            List<ReplicaTable> others = replicas(leader.clickHouse(), settings, source).stream()
                    .filter(table -> !ownership.owns(table))
                    .toList();
            for (ReplicaTable table : others) {
                ViewPublisher.withdraw(leader.clickHouse(), table.name());
                ownership.claim(table).forEach(step -> step.run(leader.clickHouse()));
            }
            return others.stream().map(ReplicaTable::name).toList();
        });
    }

    /** Before a first start, so that a pipeline that is refused leaves no state and no slot behind. */
    public static void require(ClickHouse clickHouse, Settings settings, Source source) {
        TableOwnership ownership = new TableOwnership(settings);
        if (ownership.othersOwnTables(clickHouse)) {
            replicas(clickHouse, settings, source).forEach(ownership::refuseIfForeign);
        }
    }

    private static Collection<ReplicaTable> replicas(ClickHouse clickHouse, Settings settings, Source source) {
        return new ReplicaCatalog(clickHouse)
                .describe(source.survey().stream()
                        .map(table -> settings.naming().replicaOf(table.schema().id()))
                        .toList())
                .values();
    }
}
