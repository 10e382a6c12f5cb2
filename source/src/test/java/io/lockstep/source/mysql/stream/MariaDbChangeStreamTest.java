package io.lockstep.source.mysql.stream;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.source.mysql.InMemoryReplica;
import io.lockstep.testkit.MariaDbServer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class MariaDbChangeStreamTest {
    private final MariaDbServer server = MariaDbServer.start();

    @AfterEach
    void empty() {
        server.sql("DROP DATABASE app; CREATE DATABASE app");
    }

    @AfterAll
    void stop() {
        server.close();
    }

    private InMemoryReplica start() {
        return new InMemoryReplica().start(InMemoryReplica.source(server));
    }

    @Test
    void aTableThatGivesUpItsKeyKeepsItsPeriodAndItsHash() {
        server.sql("""
                CREATE TABLE t (k TEXT CHARSET ascii NOT NULL UNIQUE, n INT, s TIMESTAMP(6) AS ROW START,
                  e TIMESTAMP(6) AS ROW END, PERIOD FOR SYSTEM_TIME (s, e)) WITH SYSTEM VERSIONING""");
        try (InMemoryReplica mirror = start()) {
            server.sql("SET sql_mode = ''; INSERT INTO t (k, n) VALUES (_ascii x'80', 1)");
            assertThat(mirror.sync().schemas.get(InMemoryReplica.table("t")).keyless())
                    .isTrue();
            mirror.copied.clear();
            server.sql("UPDATE t SET n = 2");
            mirror.assertEqualsSource();
            assertThat(mirror.copied).isEmpty();
        }
    }

    /** RDS logs such a heartbeat every few minutes. */
    @Test
    void aStatementOnASystemTableCopiesNothingUnlessItMayCallAFunction() {
        server.sql("""
                CREATE TABLE t (n INT); CREATE TABLE mysql.rds_heartbeat2 (id INT PRIMARY KEY, value BIGINT);
                DELIMITER //
                CREATE FUNCTION writes() RETURNS INT DETERMINISTIC BEGIN INSERT INTO t VALUES (1); RETURN 1; END//
                DELIMITER ;
                CREATE VIEW calls AS SELECT writes() n""");
        try (InMemoryReplica mirror = start()) {
            String beat = "SET binlog_format = STATEMENT; INSERT INTO mysql.rds_heartbeat2(id, value) values (1, %s)"
                    + " ON DUPLICATE KEY UPDATE value = 5;";
            server.sql(beat.formatted("5") + "DELETE FROM mysql.rds_heartbeat2 WHERE id IN (1)");
            assertThat(mirror.sync().copied).isEmpty();
            server.sql(beat.formatted("writes()"));
            assertThat(mirror.sync().rows("t")).hasSize(1);
            server.sql(beat.formatted("(SELECT n FROM calls)"));
            assertThat(mirror.sync().rows("t")).hasSizeGreaterThan(1);
            mirror.assertEqualsSource();
        }
    }

    @Test
    void theSurveyNamesVirtualColumnsThatChangeWithNoWrite() {
        server.sql("CREATE TABLE t (id INT PRIMARY KEY, born DATE, age INT AS (YEAR(NOW()) - YEAR(born)),"
                + " months INT AS (age * 12), y INT AS (YEAR(born)))");
        assertThat(InMemoryReplica.source(server).survey().toString())
                .contains("column age changes with no write", "column months changes with no write")
                .doesNotContain("column y ");
    }

    @Test
    void takesADomainThatHasNoTransactionYet() {
        server.sql("CREATE TABLE t (n INT); SET GLOBAL gtid_slave_pos = '5-1-0'");
        try (InMemoryReplica mirror = start()) {
            server.sql("INSERT INTO t VALUES (1)");
            assertThat(mirror.sync().rows("t")).hasSize(1);
        } finally {
            server.sql("SET GLOBAL gtid_slave_pos = ''");
        }
    }
}
