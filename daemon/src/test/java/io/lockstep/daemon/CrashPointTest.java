package io.lockstep.daemon;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.daemon.rig.Rigs;
import io.lockstep.testkit.ClickHouseProxy;
import io.lockstep.testkit.scenario.Flavor;
import io.lockstep.testkit.scenario.Rig;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Crashes after each write to ClickHouse in turn, be it to the state, a journal step or rows. ClickHouse applies the
 * write and the daemon never hears of it. A crash before a write leaves what a crash after the one before it does.
 */
@ExtendWith(Rigs.Shared.class)
class CrashPointTest {
    private static final String TABLES = """
            CREATE TABLE a# (id int NOT NULL, n int NOT NULL, CONSTRAINT key# PRIMARY KEY (id));
            CREATE TABLE b# (id int PRIMARY KEY, n int NOT NULL, m int);
            INSERT INTO a# VALUES (1, 10), (2, 20), (3, 30);
            INSERT INTO b# VALUES (2, 200, NULL), (4, 400, 4);
            """;
    private static final String ROWS = "; UPDATE a# SET id = id + 10 WHERE id = 2; DELETE FROM a# WHERE id = 3;";

    @Execution(ExecutionMode.CONCURRENT)
    @ParameterizedTest
    @EnumSource
    void duringTheFirstStart(Flavor flavor, Rigs rigs) {
        for (int write = 1; ; write++) {
            Rig rig = rigs.fresh(flavor);
            rig.source().sql("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2), (3)");
            try (ClickHouseProxy proxy = new ClickHouseProxy(rig.replica())) {
                rig.routeReplicaThrough(proxy.port());
                if (!crashAndRecover(rig, proxy, write, rig::launch, "DELETE FROM t WHERE id = 1")) {
                    return;
                }
            }
        }
    }

    /** Each crash has tables of its own, numbered at the {@code #}. */
    @Execution(ExecutionMode.CONCURRENT)
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            MYSQL    | ALTER TABLE a# RENAME COLUMN n TO m, ADD COLUMN n int DEFAULT 7
            MYSQL    | RENAME TABLE a# TO c#, b# TO a#, c# TO b#
            MYSQL    | ALTER TABLE a# DROP PRIMARY KEY, ADD PRIMARY KEY (n, id)
            MYSQL    | DROP TABLE b#; TRUNCATE a#; INSERT INTO a# VALUES (2, 2)
            POSTGRES | BEGIN; UPDATE a# SET n = 0; ALTER TABLE a# RENAME n TO m; ALTER TABLE a# ADD n int DEFAULT 7; INSERT INTO a# VALUES (5, 5, 5); COMMIT
            POSTGRES | BEGIN; INSERT INTO b# VALUES (9, 9); TRUNCATE b#; INSERT INTO b# VALUES (2, 2); COMMIT
            """)
    void duringASchemaChange(Flavor flavor, String change, Rigs rigs) {
        Rig rig = rigs.fresh(flavor);
        try (ClickHouseProxy proxy = new ClickHouseProxy(rig.replica())) {
            rig.routeReplicaThrough(proxy.port());
            rig.start();
            for (int write = 1; ; write++) {
                String number = Integer.toString(write);
                rig.source().sql(TABLES.replace("#", number));
                rig.sync();
                Runnable cause = () -> rig.source().sql((change + ROWS).replace("#", number));
                if (!crashAndRecover(rig, proxy, write, cause, "UPDATE a" + number + " SET n = 99 WHERE id = 1")) {
                    return;
                }
            }
        }
    }

    /** Returns false if the replica became equal in fewer writes, so that there was no crash. */
    private static boolean crashAndRecover(
            Rig rig, ClickHouseProxy proxy, int write, Runnable cause, String whileDown) {
        Fuse fuse = new Fuse(write);
        proxy.handleWith(fuse);
        try {
            cause.run();
            rig.writeMark();
            rig.await(() -> {
                if (!fuse.hasBlown()) {
                    rig.checkSettled();
                    rig.checkEqual();
                }
            });
            if (!fuse.hasBlown()) {
                assertThat(fuse.writes())
                        .anyMatch(sql -> sql.contains("`lockstep`.`state`"))
                        .anyMatch(sql -> !sql.startsWith("INSERT"));
                return false;
            }
            rig.product().kill();
            rig.source().sql(whileDown);
            proxy.handleWith(ClickHouseProxy.Handler.PASS);
            rig.launch();
            rig.sync();
            return true;
        } catch (AssertionError e) {
            throw new AssertionError(
                    "crash after the last of\n" + String.join("\n", fuse.writes()) + "\n" + e.getMessage() + "\n"
                            + rig.product().log(),
                    e);
        }
    }

    /** Lets so many writes through, one at a time; swallows the last one's reply, and then every request. */
    private static final class Fuse implements ClickHouseProxy.Handler {
        private static final Pattern READ =
                Pattern.compile("(SELECT|WITH|EXISTS|SHOW|DESC|KILL|INSERT INTO `lockstep`.`lease`)");

        private final int limit;
        private final List<String> writes = new ArrayList<>();

        Fuse(int limit) {
            this.limit = limit;
        }

        @Override
        public synchronized void handle(ClickHouseProxy.Call call) throws IOException, InterruptedException {
            if (hasBlown()) {
                return;
            }
            if (!READ.matcher(call.statement()).lookingAt()) {
                writes.add(call.statement());
            }
            if (hasBlown()) {
                call.applySilently();
            } else {
                call.forward("");
            }
        }

        synchronized boolean hasBlown() {
            return writes.size() == limit;
        }

        synchronized List<String> writes() {
            return List.copyOf(writes);
        }
    }
}
