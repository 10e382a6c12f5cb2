package io.lockstep.source.mysql.stream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockstep.model.Change;
import io.lockstep.model.source.Source;
import io.lockstep.model.source.SourceIdentity;
import io.lockstep.model.source.StreamStart;
import io.lockstep.source.mysql.InMemoryReplica;
import io.lockstep.testkit.MariaDbServer;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** MariaDB has no set of executed GTIDs and no UUID, and yet one server's position must hold on another. */
class MariaDbFailoverTest {
    @Test
    void goesOnFromAReplicaThatLoggedTheDomainsInAnotherOrder() {
        try (MariaDbServer first = MariaDbServer.start();
                MariaDbServer second = MariaDbServer.start("--server-id=2");
                InMemoryReplica mirror = new InMemoryReplica()) {
            String table = "SET gtid_domain_id = 9, server_id = 1; CREATE TABLE t (v INT);";
            first.sql(table + insert("1-1-1") + insert("1-1-2"));
            mirror.start(InMemoryReplica.source(first));
            first.sql(insert("1-1-3") + insert("1-1-4"));
            mirror.sync().close();
            second.sql("RESET MASTER;" + table + insert("1-1-1") + "FLUSH BINARY LOGS;" + insert("1-1-2")
                    + insert("2-1-1")
                    + insert("1-1-3") + "FLUSH BINARY LOGS;" + insert("2-1-2") + insert("1-1-4") + insert("1-2-5")
                    + "SET GLOBAL gtid_slave_pos = '0-1-1'");

            Source successor = InMemoryReplica.source(second);
            mirror.resume(successor).assertEqualsSource();
            // Any position on the way resumes with exactly the rest.
            List<Change> changes = List.copyOf(mirror.changes);
            assertThat(mirror.copied).isEmpty();
            assertThat(mirror.rows("t")).hasSize(7);
            for (int i = changes.lastIndexOf(
                            mirror.delivered(Change.TableList.class).get(0));
                    i < changes.size();
                    i++) {
                if (changes.get(i) instanceof Change.Commit commit) {
                    mirror.changes.clear();
                    mirror.open(successor, new StreamStart.Resume(commit.position(), Map.copyOf(mirror.state), false))
                            .sync();
                    assertThat(ids(mirror.changes))
                            .as("after %s", commit.position())
                            .isEqualTo(ids(changes.subList(i, changes.size())));
                }
            }
        }
    }

    @Test
    void knowsItsRelativesAndCopiesAgainWhereTheNewServersLogBeginsTooLate() {
        try (MariaDbServer first = MariaDbServer.start();
                InMemoryReplica mirror = new InMemoryReplica()) {
            first.sql("CREATE TABLE t (v INT); DO SLEEP(1)");
            mirror.start(InMemoryReplica.source(first)).close();
            SourceIdentity known = InMemoryReplica.source(first).identify();
            first.sql("INSERT INTO t VALUES (1)");
            try (MariaDbServer second = first.startStandby()) {
                Source successor = InMemoryReplica.source(second);
                assertThat(successor.identify().isRelatedTo(known)).isTrue();
                first.sql("INSERT INTO t VALUES (2)");
                first.handOverTo(second);

                assertThatThrownBy(() -> mirror.resume(successor).sync())
                        .hasMessageContaining("has nothing before the GTID 0-1-4");
                assertThat(mirror.resume(successor).sync().rows("t")).hasSize(2);

                second.sql("SET GLOBAL server_id = 1");
                assertThat(successor.identify().isRelatedTo(known))
                        .as("another server with the same id")
                        .isFalse();
                second.sql("REVOKE BINLOG MONITOR ON *.* FROM repl; SET GLOBAL binlog_format = MIXED");
                assertThat(successor.check().toString())
                        .contains("GRANT BINLOG MONITOR ON *.* TO `repl`", "SET GLOBAL binlog_format = ROW");
            }
        }
    }

    @Test
    void copiesAgainAfterUnloggedReplicationAndOnAnotherGaleraNode() {
        try (MariaDbServer first = MariaDbServer.start("--skip-log-slave-updates");
                MariaDbServer second = MariaDbServer.start("--server-id=2", "--wsrep-on=ON");
                InMemoryReplica mirror = new InMemoryReplica()) {
            first.sql("CREATE TABLE t (v INT)");
            Source source = InMemoryReplica.source(first);
            mirror.start(source).close();
            second.follow(first);
            second.promote();
            second.sql("INSERT INTO t VALUES (1)");
            first.sql("""
                    CHANGE MASTER TO MASTER_HOST = '%s', MASTER_PORT = %d, MASTER_USER = '%s', MASTER_PASSWORD = '%s',
                      MASTER_SSL = 0, MASTER_USE_GTID = current_pos;
                    START SLAVE""".formatted(second.host(), second.port(), second.user(), second.password()));
            first.catchUpWith(second);
            first.promote();
            first.sql("INSERT INTO t VALUES (2)");
            assertThat(mirror.resume(source).sync().rows("t")).hasSize(2);
            assertThat(mirror.resume(source).sync().copied).containsExactly("t");

            // This node has given the same GTID to another transaction.
            second.sql("SET server_id = 1; INSERT INTO t VALUES (3); INSERT INTO t VALUES (2)");
            Source node = InMemoryReplica.source(second);
            mirror.resume(node).assertEqualsSource();
            assertThat(node.check().toString()).contains("wsrep_gtid_mode");
            mirror.copied.clear();
            assertThat(mirror.resume(node).sync().copied).isEmpty();
        }
    }

    private static String insert(String gtid) {
        Object[] parts = gtid.split("-");
        return "SET gtid_domain_id = %1$s, server_id = %2$s, gtid_seq_no = %3$s; INSERT INTO t VALUES (%1$s%3$s);"
                .formatted(parts);
    }

    private static List<String> ids(List<Change> changes) {
        return changes.stream()
                .filter(Change.Rows.class::isInstance)
                .map(rows -> ((Change.Rows) rows).transaction().id())
                .toList();
    }
}
