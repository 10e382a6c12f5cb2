package io.lockstep.ddl;

import io.lockstep.testkit.MariaDbServer;
import java.sql.SQLException;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** As {@link AgainstMySqlTest}, with MariaDB's own spellings mixed in. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class AgainstMariaDbTest {
    /** Each is a pattern and its replacement. */
    private static final List<String> SPELLINGS = RandomColumns.split("""
            ADD COLUMN |$0IF NOT EXISTS |ADD UNIQUE KEY |$0IF NOT EXISTS |ADD INDEX |$0IF NOT EXISTS |ADD KEY |$0IF NOT EXISTS\s
            ADD PRIMARY KEY |$0IF NOT EXISTS |ADD PARTITION |$0IF NOT EXISTS |CREATE INDEX |CREATE OR REPLACE INDEX\s
            CREATE UNIQUE INDEX |$0IF NOT EXISTS |DROP COLUMN |$0IF EXISTS |DROP INDEX |$0IF EXISTS |DROP PARTITION |$0IF EXISTS\s
            DROP FOREIGN KEY |$0IF EXISTS |DROP CONSTRAINT |$0IF EXISTS |MODIFY COLUMN |$0IF EXISTS |CHANGE |$0IF EXISTS\s
            RENAME COLUMN |$0IF EXISTS |ALTER COLUMN |$0IF EXISTS |(?<!DROP )FOREIGN KEY |$0IF NOT EXISTS |^CREATE TABLE|CREATE OR REPLACE TABLE
            ^ALTER TABLE|$0 IF EXISTS|^ALTER TABLE \\S+`|$0 NOWAIT|^ALTER|SET STATEMENT lock_wait_timeout = 9 FOR $0|STORED|PERSISTENT
            LINESTRING|UUID|MULTIPOLYGON|INET6|MEDIUMTEXT|$0 COMPRESSED|utf8mb4_unicode_ci|uca1400_as_cs|(?<=\\()PARTITION p|p""");

    private final MariaDbServer server = MariaDbServer.start();

    @AfterAll
    void stop() {
        server.close();
    }

    /** More with -Dlockstep.seeds=N, others with -Dlockstep.seed=FIRST. */
    LongStream seeds() {
        long first = Long.getLong("lockstep.seed", 1);
        return LongStream.range(first, first + Long.getLong("lockstep.seeds", 1));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void followsRandomDdl(long seed) throws SQLException {
        Random random = new Random(seed);
        RandomDdlRun.compare(server, seed, sql -> respell(sql, random));
    }

    static String respell(String sql, Random random) {
        String respelled = sql;
        for (int i = 0; i < SPELLINGS.size(); i += 2) {
            respelled = random.nextBoolean() ? respelled.replaceAll(SPELLINGS.get(i), SPELLINGS.get(i + 1)) : respelled;
        }
        return respelled;
    }
}
