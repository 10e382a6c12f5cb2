package io.lockstep.writer;

import static io.lockstep.writer.Warehouse.CLIENT;
import static io.lockstep.writer.Warehouse.create;
import static io.lockstep.writer.Warehouse.describe;
import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.config.ConfigLoader;
import io.lockstep.config.Settings;
import io.lockstep.model.Row;
import io.lockstep.model.TableId;
import io.lockstep.model.TableShape;
import io.lockstep.testkit.Await;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class AtticTest {
    private static final TableShape SHAPE = Shapes.keyed();

    private final Catalog catalog = new Catalog(CLIENT);

    @Test
    void aTrashedTableKeepsItsRowsUntilItsTimeIsUp() {
        ReplicaTable kept = create(SHAPE);
        ReplicaTable expiring = create(SHAPE);
        Warehouse.load(Warehouse.target(SHAPE, kept), 1, List.of(new Row(7L)));

        run(attic("p", "7d").trash(kept.name(), kept.name()));
        run(attic("p", "1s").trash(expiring.name(), expiring.name()));
        Await.until("one is purged", () -> {
            run(attic("p", "1s").purge(Set.of()));
            return catalog.tablesOf("lockstep_trash").size() < 2;
        });

        assertThat(describe(kept.name())).isNull();
        assertThat(catalog.tablesOf("lockstep_trash"))
                .flatMap(name -> Warehouse.select("id", describe(name)))
                .containsExactly("7");
    }

    @Test
    void aPipelinePurgesOnlyItsOwnUnusedShadows() {
        Ddl ddl = new Ddl(null);
        TableId used = attic("p", "7d").newShadow(Shapes.SOURCE);
        TableId unused = attic("p", "7d").newShadow(Shapes.SOURCE);
        TableId others = attic("q", "7d").newShadow(Shapes.SOURCE);
        ddl.createDatabase("lockstep").run(CLIENT);
        List.of(used, unused, others).forEach(name -> ddl.create(Warehouse.PLANNER.design(name, SHAPE))
                .run(CLIENT));

        run(attic("p", "7d").purge(Set.of(used)));

        assertThat(catalog.tablesOf("lockstep")).containsExactlyInAnyOrder(used, others);
    }

    /** The test server cannot run that engine, so an ordinary database is named in its place. */
    @Test
    void noTableLeavesAReplicatedDatabase() {
        Attic attic = new Attic(catalog, settings("r", "1s"), () -> Set.of("replica"));
        ReplicaTable dropped = create(SHAPE);
        TableId shadow = attic.newShadow(dropped.name());
        new Ddl(null).create(dropped.named(shadow)).run(CLIENT);
        run(attic.trash(dropped.name(), dropped.name()));

        assertThat(shadow.namespace()).isEqualTo("replica");
        assertThat(attic.trashed()).anyMatch(name -> name.namespace().equals("replica"));
        assertThat(attic.canMove(shadow, new TableId("other", "t"))).isFalse();
        Await.until("both are purged", () -> {
            run(attic.purge(Set.of()));
            return catalog.tablesOf("replica").stream()
                    .noneMatch(name -> name.name().startsWith("_lockstep_"));
        });
    }

    private Attic attic(String pipeline, String retention) {
        return new Attic(catalog, settings(pipeline, retention));
    }

    private static Settings settings(String pipeline, String retention) {
        String host = Warehouse.SERVER.host();
        Map<String, String> keys = Map.of(
                "name",
                pipeline,
                "trash.retention",
                retention,
                "database.hostname",
                host,
                "database.user",
                "unused",
                "clickhouse.server.url",
                host);
        return ConfigLoader.fromMap(keys).settings();
    }

    private static void run(List<Step> steps) {
        steps.forEach(step -> step.run(CLIENT));
    }
}
