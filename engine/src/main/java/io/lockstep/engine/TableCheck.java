package io.lockstep.engine;

import io.lockstep.config.Settings;
import io.lockstep.model.TableId;
import io.lockstep.model.source.Source;
import io.lockstep.writer.Catalog;
import io.lockstep.writer.ClickHouse;
import io.lockstep.writer.Ownership;
import io.lockstep.writer.ReplicaTable;
import java.util.Collection;
import java.util.List;

/** Keeps a pipeline away from the tables of another. */
public final class TableCheck {
    private TableCheck() {}

    /** Makes the existing replica tables of a stopped pipeline its own, and gives those that were not. */
    public static List<TableId> adopt(Settings settings, Source source) {
        try (Tenure tenure = Candidacy.ofStopped(settings, source)) {
            Ownership ownership = new Ownership(settings);
            List<ReplicaTable> others = replicas(tenure.clickHouse(), settings, source).stream()
                    .filter(table -> !ownership.owns(table))
                    .toList();
            others.forEach(table -> ownership.claim(table).forEach(step -> step.run(tenure.clickHouse())));
            tenure.resign();
            return others.stream().map(ReplicaTable::name).toList();
        }
    }

    /** Before a first start, so that a pipeline that is refused leaves no state and no slot behind. */
    static void require(ClickHouse clickHouse, Settings settings, Source source) {
        Ownership ownership = new Ownership(settings);
        if (ownership.hasNeighbours(clickHouse)) {
            replicas(clickHouse, settings, source).forEach(ownership::require);
        }
    }

    private static Collection<ReplicaTable> replicas(ClickHouse clickHouse, Settings settings, Source source) {
        return new Catalog(clickHouse)
                .describe(source.survey().stream()
                        .map(table -> settings.naming().replicaOf(table.shape().id()))
                        .toList())
                .values();
    }
}
