package io.lockstep.daemon.safety;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.daemon.rig.Http;
import io.lockstep.daemon.rig.Rigs;
import io.lockstep.testkit.scenario.Flavor;
import io.lockstep.testkit.scenario.Rig;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** A table that may not be read or published is set aside, and a grant is enough to bring it back. */
@ExtendWith(Rigs.Shared.class)
@Execution(ExecutionMode.CONCURRENT)
class MissingGrantsTest {
    @Test
    void onPostgres(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.POSTGRES);
        rig.source().sql("""
                DROP ROLE IF EXISTS follower; CREATE ROLE follower LOGIN REPLICATION PASSWORD '%s';
                GRANT CREATE ON DATABASE app TO follower; ALTER TABLE parity_mark OWNER TO follower;
                CREATE TABLE early (id int PRIMARY KEY); INSERT INTO early VALUES (1);
                CREATE TABLE secured (id int PRIMARY KEY); INSERT INTO secured VALUES (1);
                ALTER TABLE secured OWNER TO follower, ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY
                """.formatted(rig.source().password()));
        rig.configure("database.user", "follower");
        rig.launch();
        awaitSetAside(rig, "does not own public.early", "BYPASSRLS");
        rig.source().sql("CREATE TABLE late (id int PRIMARY KEY); INSERT INTO late VALUES (1)");
        awaitSetAside(rig, "does not own public.late");
        assertThat(rig.run("check").out()).contains("does not own public.early, public.late", "Not ready");

        rig.product().stop();
        rig.source().sql("ALTER TABLE early ADD n int DEFAULT 5; INSERT INTO late VALUES (2)");
        rig.launch();
        awaitSetAside(rig, "does not own public.early", "does not own public.late");
        rig.source()
                .sql(
                        "ALTER ROLE follower BYPASSRLS; ALTER TABLE early OWNER TO follower; ALTER TABLE late OWNER TO follower");
        rig.sync();
        rig.source().sql("INSERT INTO early VALUES (2); DELETE FROM late WHERE id = 1");
        rig.sync();
    }

    @Test
    void aRowFilterSetsOnlyItsTableAside(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.POSTGRES);
        rig.source().sql("CREATE TABLE t (id int PRIMARY KEY); CREATE PUBLICATION theirs FOR TABLE t, parity_mark");
        rig.configure("publication.name", "theirs");
        rig.start();
        // PostgreSQL 14 has no row filters.
        if (rig.source()
                .sql("SELECT current_setting('server_version_num')::int >= 150000")
                .equals("t")) {
            rig.source()
                    .sql(
                            "ALTER PUBLICATION theirs SET TABLE t WHERE (id > 1), parity_mark; INSERT INTO t VALUES (1), (2)");
            awaitSetAside(rig, "filters the rows of public.t");
        }
        rig.source().sql("ALTER PUBLICATION theirs SET TABLE t, parity_mark; INSERT INTO t VALUES (0)");
        rig.sync();
    }

    @Test
    void onMySql(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.MYSQL);
        rig.source().sql("""
                CREATE TABLE revoked (id int PRIMARY KEY); CREATE TABLE altered (id int PRIMARY KEY);
                CREATE TABLE hidden (id int PRIMARY KEY); CREATE TABLE quiet (id int PRIMARY KEY);
                CREATE TABLE gone (id int); INSERT INTO altered VALUES (1); INSERT INTO quiet VALUES (1);
                DROP USER IF EXISTS follower; CREATE USER follower IDENTIFIED BY '%s';
                GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO follower; GRANT SELECT ON performance_schema.* TO follower;
                GRANT SELECT ON parity_mark TO follower; GRANT SELECT ON revoked TO follower; GRANT SELECT ON altered TO follower
                """.formatted(rig.source().password()));
        rig.configure("database.user", "follower");
        rig.launch();
        rig.await(() ->
                assertThat(rig.replica().sql("SELECT count() FROM app.altered")).isEqualTo("1"));
        rig.source().sql("""
                REVOKE SELECT ON revoked FROM follower; REVOKE SELECT ON altered FROM follower;
                INSERT INTO hidden VALUES (1); INSERT INTO gone VALUES (1);
                SET sql_log_bin = OFF; ALTER TABLE altered ADD n int; SET sql_log_bin = ON; INSERT INTO altered VALUES (2, 2);
                SET binlog_format = STATEMENT; INSERT INTO revoked VALUES (1)""");
        awaitSetAside(rig, "may not read app.revoked", "may not read app.altered");
        awaitSetAside(rig, "GRANT SELECT ON `app`.`hidden`", "may not read app.gone");
        rig.source().sql("DROP TABLE gone");
        rig.await(
                () -> assertThat(Http.of(rig).status().get("tables").toString()).doesNotContain("app.gone"));

        rig.product().stop();
        rig.source().sql("INSERT INTO altered VALUES (3, 3)");
        rig.launch();
        awaitSetAside(rig, "may not read app.altered", "may not read app.hidden");
        assertThat(Http.of(rig).get("/metrics").body())
                .containsPattern("lockstep_table_set_aside\\{cause=\"denied\".*table=\"app.hidden\"} 1")
                .containsPattern("lockstep_table_lag_seconds\\{.*table=\"app.hidden\"} \\d");
        assertThat(rig.run("verify").out()).contains("may not read app.hidden");
        assertThat(rig.replica().sql("SELECT id FROM app.altered FINAL")).isEqualTo("1");
        rig.source().sql("GRANT SELECT ON *.* TO follower");
        rig.sync();
        rig.source().sql("INSERT INTO hidden VALUES (2); DELETE FROM altered WHERE id = 1");
        rig.sync();
        rig.await(() -> assertThat(rig.run("status").status()).isZero());
    }

    private static void awaitSetAside(Rig rig, String... causes) {
        rig.writeMark();
        rig.await(rig::checkMark);
        rig.await(
                () -> assertThat(Http.of(rig).status().get("tables").toString()).contains(causes));
    }
}
