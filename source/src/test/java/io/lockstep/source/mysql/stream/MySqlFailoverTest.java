package io.lockstep.source.mysql.stream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockstep.model.source.Source;
import io.lockstep.source.mysql.InMemoryReplica;
import io.lockstep.testkit.Await;
import io.lockstep.testkit.MySqlServer;
import org.junit.jupiter.api.Test;

/** What happens to a position when its log is no longer the one being read. */
class MySqlFailoverTest {
    private static final String TABLE = "CREATE TABLE t (v INT);";

    @Test
    void goesOnFromAReplicaWithTheSameGtidsAndNoticesAReset() {
        try (MySqlServer first = MySqlServer.start("--gtid-mode=ON");
                MySqlServer second = MySqlServer.start("--gtid-mode=ON", "--server-id=2", "--log-bin=other");
                InMemoryReplica mirror = new InMemoryReplica()) {
            boolean old = first.sql("SELECT VERSION()").startsWith("8.0");
            String reset = old ? "RESET MASTER;" : "RESET BINARY LOGS AND GTIDS;";
            first.sql(reset + TABLE);
            second.sql(reset + """
                    CHANGE REPLICATION SOURCE TO SOURCE_HOST = '%s', SOURCE_PORT = %d, SOURCE_USER = '%s',
                        SOURCE_PASSWORD = '%s', SOURCE_AUTO_POSITION = 1, GET_SOURCE_PUBLIC_KEY = 1;
                    START REPLICA""".formatted(first.host(), first.port(), first.user(), first.password()));
            mirror.start(InMemoryReplica.source(first));
            first.sql((old ? "" : "SET gtid_next = 'AUTOMATIC:tagged';") + "INSERT INTO t VALUES (1)");
            mirror.sync().close();
            first.sql("INSERT INTO t VALUES (2)");
            Await.until("the replica has it", () -> second.sql("SELECT COUNT(*) FROM t")
                    .equals("2"));
            first.kill();
            second.sql("STOP REPLICA; INSERT INTO t VALUES (3)");

            Source successor = InMemoryReplica.source(second);
            mirror.resume(successor).assertEqualsSource();
            second.sql("INSERT INTO t VALUES (4)");
            mirror.resume(successor).assertEqualsSource();
            assertThat(mirror.copied).isEmpty();

            mirror.close();
            second.sql(reset + "INSERT INTO t VALUES (5)");
            assertThat(mirror.resume(successor).sync().rows("t")).hasSize(5);
        }
    }

    @Test
    void withoutGtidsNoticesALogThatWasResetAndHasGrownAgain() {
        try (MySqlServer server = MySqlServer.start("--gtid-mode=OFF", "--enforce-gtid-consistency=OFF");
                InMemoryReplica mirror = new InMemoryReplica()) {
            String reset =
                    server.sql("SELECT VERSION()").startsWith("8.0") ? "RESET MASTER;" : "RESET BINARY LOGS AND GTIDS;";
            Source source = InMemoryReplica.source(server);
            server.sql(reset + TABLE + "CREATE TABLE m (v INT) ENGINE MyISAM");
            mirror.start(source);
            server.sql("""
                    BEGIN; INSERT INTO t VALUES (1); SAVEPOINT s; INSERT INTO t VALUES (2); INSERT INTO m VALUES (1);
                    ROLLBACK TO s; COMMIT""");
            mirror.assertEqualsSource();
            mirror.close();

            server.sql("DO SLEEP(1);" + reset + "INSERT INTO t VALUES (3);".repeat(20));
            assertThatThrownBy(() -> mirror.resume(source).sync()).hasMessageContaining("reset");
            assertThat(mirror.resume(source).sync().rows("t")).hasSize(21);
        }
    }
}
