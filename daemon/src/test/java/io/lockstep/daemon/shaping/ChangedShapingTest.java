package io.lockstep.daemon.shaping;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockstep.daemon.rig.Rigs;
import io.lockstep.testkit.CommandResult;
import io.lockstep.testkit.scenario.Flavor;
import io.lockstep.testkit.scenario.Rig;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Shaping that is configured for tables which exist already, and shaping that cannot be held to. */
@ExtendWith(Rigs.Shared.class)
@Execution(ExecutionMode.CONCURRENT)
class ChangedShapingTest {
    @ParameterizedTest
    @EnumSource
    void whatIsConfiguredLaterIsAppliedAndWhatItHidesGoes(Flavor flavor, Rigs rigs) {
        Rig rig = rigs.fresh(flavor);
        rig.source().sql("""
                CREATE TABLE filtered (id int PRIMARY KEY, tenant int, note varchar(20));
                CREATE TABLE masked (id int PRIMARY KEY, email varchar(20));
                CREATE TABLE excluded (id int PRIMARY KEY, card varchar(20));
                CREATE TABLE sorted (id int PRIMARY KEY, customer int NOT NULL, placed date NOT NULL);
                INSERT INTO filtered VALUES (1, 7, 'a'), (2, 8, 'hidden-row');
                INSERT INTO masked VALUES (1, 'hidden-old');
                INSERT INTO excluded VALUES (1, 'hidden-card');
                INSERT INTO sorted VALUES (1, 7, '2024-01-05')""");
        rig.configure("consistent.interval", "100ms");
        rig.configure("consistent.tables", ".*\\.(filtered|masked)");
        rig.start();
        rig.source().sql("""
                UPDATE masked SET email = 'hidden-new';
                DROP TABLE excluded;
                CREATE TABLE excluded (id int PRIMARY KEY, card varchar(20))""");
        rig.sync();
        rig.product().stop();

        rig.source()
                .sql(
                        "CREATE TABLE adopted (id int PRIMARY KEY, email varchar(20)); INSERT INTO adopted VALUES (1, 'hidden-a')");
        rig.replica()
                .sql(
                        "CREATE TABLE app.adopted (id Int32, email Nullable(String), _version UInt64, is_deleted UInt8)"
                                + " ENGINE = ReplacingMergeTree(_version, is_deleted) ORDER BY id AS SELECT 1, 'hidden-a', 1, 0");
        rig.configure("databases.app.tables.filtered.where", "tenant = 7");
        rig.configure("column.mask.with.2.chars", "masked.email,adopted.email");
        rig.configure("column.exclude.list", "excluded.card");
        rig.configure("databases.app.tables.sorted.primary_key", "(customer%10,`id`)");
        rig.configure("databases.app.tables.sorted.partition_by", "DATE_TRUNC('month', placed+INTERVAL 1 day)");
        Stream.of("filtered", "masked", "adopted", "excluded.card").forEach(name -> rig.skip("app." + name));
        assertThat(rig.run("check").out())
                .contains(
                        "rebuilt: its filter changed",
                        "rebuilt: the mask on column email changed",
                        "column card is dropped",
                        "rebuilt: another sorting or partition key");
        rig.start();

        expect(rig, "SELECT (SELECT count() FROM app.filtered FINAL), email FROM app.masked FINAL", "1\t**");
        expect(
                rig,
                "SELECT sorting_key FROM system.tables WHERE database = 'app' AND name = 'sorted'",
                "customer % 10, id");
        rig.await(() -> rig.checkNowhere("hidden-"));
        assertThat(rig.run("check").out()).doesNotContain("rebuilt");
    }

    @ParameterizedTest
    @EnumSource
    void historyIsShapedAndTheAuditTableHasNoOtherRowsKey(Flavor flavor, Rigs rigs) {
        Rig rig = rigs.fresh(flavor);
        rig.source().sql("""
                CREATE TABLE t (id int PRIMARY KEY, email varchar(20));
                CREATE TABLE logins (email varchar(64) PRIMARY KEY, tenant int);
                CREATE TABLE shops (name varchar(20) PRIMARY KEY, tenant int);
                INSERT INTO t VALUES (1, 'hidden-1');
                INSERT INTO logins VALUES ('hidden-ann', 7), ('hidden-bob', 8);
                INSERT INTO shops VALUES ('own-a', 7), ('foreign-b', 8), ('foreign-c', 8)""");
        rig.configure("replication.history.enable", true);
        rig.configure("commit.time.column", "_committed_at");
        rig.configure("databases.app.tables.shops.where", "tenant + 0 = 7");
        rig.launch();
        expect(rig, "SELECT count() FROM merge('binlog_history', '^(t|logins|shops)$') FINAL", "4");
        // A version lasts for a second at least.
        expect(rig, "SELECT max(_valid_from) < now() FROM binlog_history.logins", "1");
        rig.source().sql("""
                INSERT INTO t VALUES (2, 'hidden-2');
                DELETE FROM t WHERE id = 1;
                DELETE FROM logins;
                INSERT INTO shops VALUES ('foreign-d', 8);
                UPDATE shops SET name = 'own-c', tenant = 7 WHERE name = 'foreign-c';
                DELETE FROM shops WHERE name IN ('own-a', 'foreign-b')""");
        expect(
                rig,
                "SELECT before LIKE '%own-a%' FROM binlog_history.history FINAL WHERE _operation = 'DELETE' AND table = 'shops'",
                "1");
        rig.product().stop();
        rig.checkNowhere("foreign-");

        rig.configure("column.mask.with.2.chars", "t.email");
        rig.configure("column.mask.hash.v2.SHA-256.with.salt.pepper", "logins.email");
        rig.configure("databases.app.tables.logins.where", "tenant + 0 = 7");
        rig.launch();
        assertThatThrownBy(rigs.daemon().ended()::join).hasMessageContaining("only the source can evaluate");
        rig.product().kill();
        assertThat(rig.replica().sql("SELECT value FROM lockstep.state FINAL WHERE key = 'unerased'"))
                .doesNotContain("logins");
        rig.configure("databases.app.tables.logins.where", "tenant = 7");
        rig.launch();
        expect(rig, "SELECT uniqExact(id), max(email) FROM binlog_history.t", "2\t**");
        expect(rig, "SELECT email = lower(hex(SHA256('pepperhidden-ann'))) FROM binlog_history.logins FINAL", "1");
        rig.await(() -> rig.checkNowhere("hidden-"));
    }

    @ParameterizedTest
    @EnumSource
    void whatCannotBeHeldToIsRefusedOrStopsItsTable(Flavor flavor, Rigs rigs) {
        Rig rig = rigs.fresh(flavor);
        rig.source().sql("""
                CREATE TABLE a (email varchar(50) PRIMARY KEY);
                CREATE TABLE b (code varchar(4) PRIMARY KEY);
                CREATE TABLE c (id int PRIMARY KEY, salary int);
                CREATE TABLE d (id int PRIMARY KEY, tenant int, note varchar(20));
                CREATE TABLE e (id int PRIMARY KEY)""");
        rig.configure("column.truncate.to.3.chars", "a.email");
        rig.configure("column.mask.hash.v2.SHA-256.with.salt.pepper", "b.code,c.salary,c.typo");
        rig.configure("databases.app.tables.d.where", "tennant = 7");
        rig.configure("databases.app.tables.e.where", "id = = 7");

        CommandResult check = rig.run("check");

        assertThat(check.status()).isEqualTo(1);
        assertThat(check.out())
                .containsPattern("email of \\w+.a would make two keys one")
                .containsPattern("code of \\w+.b would make two keys one")
                .contains(
                        "holds no text", "names tennant", "is not accepted by the source", "c.typo in column.mask.hash")
                .doesNotContain("pepper");
        rig.launch();
        assertThatThrownBy(rigs.daemon().ended()::join).hasMessageContaining("two keys one");
        rig.product().kill();

        rig.source().sql("DROP TABLE a, b, c, e");
        rig.configure("databases.app.tables.d.where", "tenant = 7");
        rig.skip("app.d");
        rig.start();
        rig.source().sql("ALTER TABLE d DROP tenant; INSERT INTO d VALUES (1, 'hidden-1')");
        rig.await(() -> assertThat(rig.product().log()).contains("names tenant, which is none of its columns"));
        rig.sync();
        rig.source().sql("ALTER TABLE d ADD tenant int; INSERT INTO d VALUES (2, 'b', 7)");
        expect(rig, "SELECT id FROM app.d FINAL", "2");
        rig.checkNowhere("hidden-");
    }

    @Test
    void anOversizedRowIsNotNamedByItsMaskedKey(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.POSTGRES);
        rig.source()
                .sql(
                        "CREATE TABLE t (email text PRIMARY KEY, body text); INSERT INTO t VALUES ('hidden-1', repeat('x', 2000000))");
        rig.configure("column.mask.hash.v2.SHA-256.with.salt.pepper", "t.email");
        rig.configure("row.max.bytes", "1MiB");

        rig.launch();

        rig.await(() -> assertThat(rig.product().log()).contains("A row of public.t has"));
        rig.checkNowhere("hidden-");
    }

    private static void expect(Rig rig, String query, String result) {
        rig.await(() -> assertThat(rig.replica().sql(query)).isEqualTo(result));
    }
}
