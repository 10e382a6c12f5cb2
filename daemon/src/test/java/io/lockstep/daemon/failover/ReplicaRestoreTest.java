package io.lockstep.daemon.failover;

import io.lockstep.daemon.rig.Orders;
import io.lockstep.daemon.rig.Rigs;
import io.lockstep.testkit.Await;
import io.lockstep.testkit.scenario.Flavor;
import io.lockstep.testkit.scenario.Rig;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** ClickHouse goes back in time, as a whole or in part. */
@ExtendWith(Rigs.Shared.class)
@Execution(ExecutionMode.CONCURRENT)
class ReplicaRestoreTest {
    @ParameterizedTest
    @CsvSource({"MYSQL, app.orders", "MYSQL, lockstep.state", "POSTGRES, app.orders", "POSTGRES, lockstep.state"})
    void oneTableIsOlderThanTheOther(Flavor flavor, String restored, Rigs rigs) {
        Rig rig = rigs.fresh(flavor);
        rig.source().sql(Orders.CREATE);
        rig.start();
        rig.product().stop();
        rig.replica().sql("CREATE DATABASE backup");
        rig.replica().sql("CREATE TABLE backup.t AS " + restored);
        rig.replica().sql("INSERT INTO backup.t SELECT * FROM " + restored);
        rig.start();
        rig.source()
                .sql("UPDATE orders SET n = 0 WHERE id = 1; DELETE FROM orders WHERE id = 2; INSERT INTO"
                        + " orders VALUES (4, 4)");
        rig.sync();
        rig.product().stop();

        rig.replica().sql("EXCHANGE TABLES backup.t AND " + restored);
        rig.source().sql("UPDATE orders SET n = 5 WHERE id = 4");
        rig.start();
    }

    /** The old checkpoint lies ahead of the slot, as if nothing but the source had gone back. */
    @Test
    void aRestoreAfterTheSourcesOwnMissesNothingThatCameBetweenThem() {
        try (Rig rig = Rigs.separate(Flavor.POSTGRES)) {
            rig.source().sql(Orders.CREATE + "CREATE TABLE bulk (id int PRIMARY KEY, note text)");
            rig.start();
            rig.product().stop();
            rig.source().backUp("early");
            rig.source().sql("INSERT INTO bulk SELECT n, repeat('x', 1000) FROM generate_series(1, 2000) n");
            rig.start();
            rig.product().stop();
            rig.replica().backUp("late");

            rig.source().restore("early");
            rig.start();
            rig.source().sql("INSERT INTO orders VALUES (4, 4)");
            rig.sync();
            // Long enough for the slot to be told of a checkpoint.
            Await.pause(Duration.ofSeconds(3));
            rig.product().stop();

            rig.replica().restore("late");
            rig.start();
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "TRUNCATE app.orders",
                "DROP DATABASE app SYNC",
                "TRUNCATE lockstep.state",
                "DROP DATABASE lockstep SYNC"
            })
    void somethingIsEmptiedWhileItRuns(String loss, Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.POSTGRES);
        rig.source().sql(Orders.CREATE);
        rig.start();
        rig.source().sql("ALTER TABLE orders DROP n");
        rig.sync();
        rig.await(rig::checkSettled);

        rig.replica().sql(loss);
        rig.sync();
        rig.source().sql("DELETE FROM orders WHERE id = 2");
        rig.sync();
        rig.await(rig::checkSettled);
        rig.product().kill();
        rig.start();
    }
}
