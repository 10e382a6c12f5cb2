package io.lockstep.engine.lifecycle;

import io.lockstep.config.Settings;
import io.lockstep.model.TableId;
import io.lockstep.model.source.Source;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.table.ReplicaCatalog;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.table.TableOwnership;
import java.util.Collection;
import java.util.List;

/** Keeps a pipeline away from the tables of another. */
public final class TableCheck {
    private TableCheck() {}

    /** Makes the existing replica tables of a stopped pipeline its own, and gives those that were not. */
    public static List<TableId> adopt(Settings settings, Source source) {
        try (Leadership tenure = LeaderElection.ofStopped(settings, source)) {
            TableOwnership ownership = new TableOwnership(settings);
            List<ReplicaTable> others = replicas(tenure.clickHouse(), settings, source).stream()
                    .filter(table -> !ownership.owns(table))
                    .toList();
            others.forEach(table -> ownership.claim(table).forEach(step -> step.run(tenure.clickHouse())));
            tenure.resign();
            return others.stream().map(ReplicaTable::name).toList();
        }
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
