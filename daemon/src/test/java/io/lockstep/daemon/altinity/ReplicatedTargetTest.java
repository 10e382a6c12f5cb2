package io.lockstep.daemon.altinity;

import static io.lockstep.writer.sql.Sql.literal;
import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.daemon.rig.Rigs;
import io.lockstep.testkit.ClickHouseProxy;
import io.lockstep.testkit.scenario.Flavor;
import io.lockstep.testkit.scenario.Rig;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * The test server has no Keeper. So each statement for a cluster is recorded and parsed, and a proxy takes the cluster
 * out of it before it runs.
 */
@ExtendWith(Rigs.Shared.class)
class ReplicatedTargetTest {
    private static final String ON_CLUSTER = " ON CLUSTER `{cluster}`";
    private static final String KEEPER_PATH = "'/clickhouse/tables/{uuid}/{shard}', '{replica}', ";
    private static final Pattern DDL = Pattern.compile("CREATE|ALTER|DROP|RENAME|EXCHANGE|TRUNCATE");

    @Test
    void everyStatementIsForTheCluster(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.MYSQL);
        List<String> statements = new CopyOnWriteArrayList<>();
        try (ClickHouseProxy proxy = new ClickHouseProxy(rig.replica())) {
            proxy.handleWith(call -> {
                if (DDL.matcher(call.statement()).lookingAt()) {
                    call.rewrite(sql -> {
                        statements.add(sql);
                        return sql.replace(ON_CLUSTER, "")
                                .replace(KEEPER_PATH, "")
                                .replace("ENGINE = Replicated", "ENGINE = ")
                                .replace("SETTINGS replicated_", "SETTINGS non_replicated_");
                    });
                }
                call.forward("");
            });
            rig.routeReplicaThrough(proxy.port());
            rig.configure("auto.create.tables.replicated", true);
            rig.configure("altinity.compatible", true);
            rig.configure("trash.retention", "1s");
            rig.source().sql("CREATE TABLE t (id int PRIMARY KEY, n int); CREATE TABLE gone (id int PRIMARY KEY)");
            rig.start();
            rig.source().sql("""
                    ALTER TABLE t ADD m int DEFAULT 3; TRUNCATE t; INSERT INTO t VALUES (1, 2, 3);
                    RENAME TABLE t TO u; DROP TABLE gone; ALTER TABLE u MODIFY id bigint""");
            rig.sync();
            rig.await(() -> assertThat(statements)
                    .anyMatch(sql -> sql.startsWith("EXCHANGE"))
                    .anyMatch(sql -> sql.startsWith("CREATE OR REPLACE VIEW")));
            rig.product().stop();
        }

        assertThat(statements).allSatisfy(sql -> {
            assertThat(sql).containsOnlyOnce(ON_CLUSTER);
            assertThat(rig.replica().sql("SELECT formatQuerySingleLine(" + literal(sql) + ")"))
                    .contains("ON CLUSTER");
        });
        assertThat(statements).map(sql -> sql.split(" ")[0]).contains("ALTER", "RENAME", "TRUNCATE");
        assertThat(statements)
                .filteredOn(sql -> sql.startsWith("CREATE TABLE"))
                .allMatch(sql -> sql.contains("ENGINE = ReplicatedReplacingMergeTree(" + KEEPER_PATH))
                // A shadow inherits the setting that the proxy gave its table.
                .noneMatch(sql -> sql.contains("non_replicated") && !sql.contains("`lockstep`.`shadow_"))
                .anyMatch(sql -> sql.contains("`lockstep`.`state`"))
                .anyMatch(sql -> sql.contains("`lockstep`.`shadow_"))
                .anyMatch(sql -> sql.contains("`app`.`t`") && sql.contains(", `_version`, `is_deleted`)"));
    }
}
