package io.lockstep.writer.table;

import static io.lockstep.writer.WriterFixture.CLIENT;
import static io.lockstep.writer.WriterFixture.create;
import static io.lockstep.writer.WriterFixture.describe;
import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.config.Settings;
import io.lockstep.config.load.ConfigLoader;
import io.lockstep.model.Row;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.testkit.Await;
import io.lockstep.writer.SampleSchemas;
import io.lockstep.writer.WriterFixture;
import io.lockstep.writer.client.Step;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ShadowsAndTrashTest {
    private static final TableSchema SCHEMA = SampleSchemas.keyed();

    private final ReplicaCatalog catalog = new ReplicaCatalog(CLIENT);

    @Test
    void aTrashedTableKeepsItsRowsUntilItsTimeIsUp() {
        ReplicaTable kept = create(SCHEMA);
        ReplicaTable expiring = create(SCHEMA);
        WriterFixture.load(WriterFixture.target(SCHEMA, kept), 1, List.of(new Row(7L)));

        run(trash("p", "7d").trash(kept.name(), kept.name()));
        run(trash("p", "1s").trash(expiring.name(), expiring.name()));
        Await.until("one is purged", () -> {
            run(trash("p", "1s").purge(Set.of()));
            return catalog.tablesOf("lockstep_trash", "").size() < 2;
        });

        assertThat(describe(kept.name())).isNull();
        assertThat(catalog.tablesOf("lockstep_trash", ""))
                .flatMap(name -> WriterFixture.select("id", describe(name)))
                .containsExactly("7");
    }

    @Test
    void aPipelinePurgesOnlyItsOwnUnusedShadows() {
        ClickHouseDdl ddl = new ClickHouseDdl(null);
        TableId used = trash("p", "7d").newShadow(SampleSchemas.SOURCE);
        TableId unused = trash("p", "7d").newShadow(SampleSchemas.SOURCE);
        TableId others = trash("q", "7d").newShadow(SampleSchemas.SOURCE);
        ddl.createDatabase("lockstep").run(CLIENT);
        List.of(used, unused, others).forEach(name -> ddl.create(WriterFixture.PLANNER.design(name, SCHEMA))
                .run(CLIENT));

        run(trash("p", "7d").purge(Set.of(used)));

        assertThat(catalog.tablesOf("lockstep", "")).containsExactlyInAnyOrder(used, others);
    }

    /** The test server cannot run that engine, so an ordinary database is named in its place. */
    @Test
    void noTableLeavesAReplicatedDatabase() {
        ShadowsAndTrash trash = new ShadowsAndTrash(catalog, settings("r", "1s"), () -> Set.of("replica"));
        ReplicaTable dropped = create(SCHEMA);
        TableId shadow = trash.newShadow(dropped.name());
        new ClickHouseDdl(null).create(dropped.named(shadow)).run(CLIENT);
        run(trash.trash(dropped.name(), dropped.name()));

        assertThat(shadow.namespace()).isEqualTo("replica");
        assertThat(trash.trashed()).anyMatch(name -> name.namespace().equals("replica"));
        assertThat(trash.canMove(shadow, new TableId("other", "t"))).isFalse();
        Await.until("both are purged", () -> {
            run(trash.purge(Set.of()));
            return catalog.tablesOf("replica", "").stream()
                    .noneMatch(name -> name.name().startsWith("_lockstep_"));
        });
    }

    private ShadowsAndTrash trash(String pipeline, String retention) {
        return new ShadowsAndTrash(catalog, settings(pipeline, retention));
    }

    private static Settings settings(String pipeline, String retention) {
        String host = WriterFixture.SERVER.host();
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
