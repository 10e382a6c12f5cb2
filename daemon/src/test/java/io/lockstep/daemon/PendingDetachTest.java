package io.lockstep.daemon;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockstep.daemon.rig.Rigs;
import io.lockstep.testkit.scenario.Flavor;
import io.lockstep.testkit.scenario.Rig;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** DETACH CONCURRENTLY commits twice, and waits for the table's open transactions in between. */
@ExtendWith(Rigs.Shared.class)
class PendingDetachTest {
    private static final String EVENTS = """
            CREATE TABLE events (id int PRIMARY KEY) PARTITION BY RANGE (id);
            CREATE TABLE low PARTITION OF events FOR VALUES FROM (0) TO (10);
            CREATE TABLE high PARTITION OF events FOR VALUES FROM (10) TO (20);
            INSERT INTO events VALUES (1), (11);
            """;

    @Test
    void copiesNothing(Rigs rigs) throws SQLException {
        Rig rig = rigs.fresh(Flavor.POSTGRES);
        rig.source().sql(EVENTS);
        rig.start();

        detachInSteps(rig);

        assertThat(rig.product().log()).containsOnlyOnce("Copied public.events");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void staysEqualUnderAnExistingPublication(boolean viaRoot, Rigs rigs) throws SQLException {
        Rig rig = rigs.fresh(Flavor.POSTGRES);
        rig.source()
                .sql(EVENTS + "CREATE PUBLICATION theirs FOR ALL TABLES WITH (publish_via_partition_root = " + viaRoot
                        + ")");
        rig.configure("publication.name", "theirs");
        rig.start();

        detachInSteps(rig);
    }

    private static void detachInSteps(Rig rig) throws SQLException {
        try (Connection writer = rig.source().connect();
                Statement late = writer.createStatement();
                Connection admin = rig.source().connect();
                Statement detach = admin.createStatement()) {
            writer.setAutoCommit(false);
            late.execute("INSERT INTO events VALUES (2), (12)");
            detach.execute("SET lock_timeout = '1s'");
            assertThatThrownBy(() -> detach.execute("ALTER TABLE events DETACH PARTITION low CONCURRENTLY"))
                    .hasMessageContaining("lock timeout");
            rig.sync();
            writer.commit();
        }
        rig.sync();
        rig.source().sql("ALTER TABLE events DETACH PARTITION low FINALIZE; INSERT INTO low VALUES (3)");
        rig.sync();
    }
}
