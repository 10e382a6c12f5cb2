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
                CREATE TABLE _masked_del (id int PRIMARY KEY, email varchar(20));
                CREATE TABLE excluded (id int PRIMARY KEY, card varchar(20));
                CREATE TABLE sorted (id int PRIMARY KEY, customer int NOT NULL, placed date NOT NULL);
                INSERT INTO filtered VALUES (1, 7, 'a'), (2, 8, 'hidden-row');
                INSERT INTO masked VALUES (1, 'hidden-old');
                INSERT INTO _masked_del VALUES (1, 'hidden-migrated');
                INSERT INTO excluded VALUES (1, 'hidden-card');
                INSERT INTO sorted VALUES (1, 7, '2024-01-05')""");
        rig.configure("consistent.interval", "100ms");
        rig.configure("consistent.tables", ".*\\.(filtered|masked)");
        rig.start();
        rig.source().sql("""
                UPDATE masked SET email = 'hidden-new';
                DROP TABLE excluded, _masked_del;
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
        rig.configure("databases.app.tables.excluded.name", "other.cards");
        rig.configure("databases.app.tables.sorted.name", "other.sorted");
        Stream.of("filtered", "masked", "adopted", "excluded", "sorted").forEach(name -> rig.skip("app." + name));
        assertThat(rig.run("check").out())
                .contains(
                        "rebuilt: its filter changed",
                        "rebuilt: the mask on column email changed",
                        "column card is dropped",
                        "rebuilt: another sorting or partition key is configured; moved from app.sorted")
                .containsPattern("app.adopted +rebuilt: the mask on column email changed");
        rig.start();

        expect(rig, "SELECT (SELECT count() FROM app.filtered FINAL), email FROM app.masked FINAL", "1\t**");
        expect(
                rig,
                "SELECT sorting_key FROM system.tables WHERE database = 'other' AND name = 'sorted'",
                "customer % 10, id");
        rig.await(() -> rig.checkNowhere("hidden-"));
        assertThat(rig.run("check").out()).doesNotContain("rebuilt");
    }

    @ParameterizedTest
    @EnumSource
    void historyIsShapedAndTheAuditTableHasNoOtherRowsKey(Flavor flavor, Rigs rigs) {
        Rig rig = rigs.fresh(flavor);
        rig.source().sql("""
                CREATE TABLE earlier (id int PRIMARY KEY, email varchar(20));
                CREATE TABLE _logins_old (email varchar(64) PRIMARY KEY, tenant int);
                CREATE TABLE logins (email varchar(64) PRIMARY KEY, tenant int);
                CREATE TABLE shops (name varchar(20) PRIMARY KEY, tenant int);
                INSERT INTO earlier VALUES (1, 'hidden-1');
                INSERT INTO logins VALUES ('hidden-ann', 7), ('hidden-bob', 8);
                INSERT INTO shops VALUES ('own-a', 7), ('foreign-b', 8), ('foreign-c', 8)""");
        rig.configure("replication.history.enable", true);
        rig.configure("commit.time.column", "_committed_at");
        rig.configure("databases.app.tables.shops.where", "tenant + 0 = 7");
        rig.launch();
        expect(rig, "SELECT count() FROM merge('binlog_history', '^(earlier|logins|shops)$') FINAL", "4");
        // A version lasts for a second at least.
        expect(rig, "SELECT max(_valid_from) < now() FROM binlog_history.logins", "1");
        rig.source().sql("INSERT INTO earlier VALUES (2, 'hidden-2'); INSERT INTO _logins_old VALUES ('hidden-cy', 7)");
        expect(rig, "SELECT count() FROM binlog_history.history FINAL WHERE after LIKE '%hidden-%'", "2");
        rig.source().sql("""
                ALTER TABLE earlier RENAME TO t;
                DROP TABLE _logins_old;
                DELETE FROM t WHERE id = 1;
                DELETE FROM logins;
                INSERT INTO shops VALUES ('foreign-d', 8);
                UPDATE shops SET name = 'own-c', tenant = 7 WHERE name = 'foreign-c';
                DELETE FROM shops WHERE name IN ('own-a', 'foreign-b')""");
        expect(
                rig,
                "SELECT before LIKE '%own-a%' FROM binlog_history.history FINAL WHERE _operation = 'DELETE' AND table = 'shops'",
                "1");
        rig.source().sql("CREATE TABLE earlier (id int PRIMARY KEY, email varchar(20))");
        expect(rig, "SELECT count() FROM binlog_history.earlier", "0");
        rig.await(rig::checkSettled);
        rig.source().sql("INSERT INTO earlier VALUES (1, 'shown')");
        String shown = "SELECT count() FROM binlog_history.history FINAL WHERE after LIKE '%shown%'";
        expect(rig, shown, "1");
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
        expect(rig, shown, "1");
    }

    @ParameterizedTest
    @EnumSource
    void keptRowsThatTheStateHasForgottenAreShapedExactlyOnce(Flavor flavor, Rigs rigs) {
        Rig rig = rigs.fresh(flavor);
        rig.source().sql("""
                CREATE TABLE hashed (id int PRIMARY KEY, email varchar(64));
                CREATE TABLE late (id int PRIMARY KEY, email varchar(64));
                INSERT INTO hashed VALUES (1, 'hidden-1');
                INSERT INTO late VALUES (1, 'hidden-1'), (2, 'hidden-2')""");
        String mask = "column.mask.hash.v2.SHA-256.with.salt.pepper";
        rig.configure("ignore_delete", true);
        rig.configure("disable.drop.truncate", true);
        rig.configure(mask, "hashed.email,hashed.contact");
        Stream.of("app.hashed", "app.late").forEach(rig::skip);
        rig.start();
        rig.await(rig::checkSettled);
        rig.source().sql("DELETE FROM hashed; ALTER TABLE hashed RENAME COLUMN email TO contact; DROP TABLE late");
        expect(rig, "SELECT count(contact) FROM app.hashed", "1");
        expect(rig, "SELECT count() FROM lockstep.state FINAL WHERE key LIKE 'table/%late'", "0");
        rig.product().stop();
        rig.configure("table.exclude.list", "hashed");
        rig.start();
        rig.product().stop();
        rig.source().sql("CREATE TABLE late (id int PRIMARY KEY, email varchar(64))");
        rig.configure("table.exclude.list", "");
        rig.configure(mask, "hashed.contact,late.email");
        rig.configure("databases.app.tables.late.where", "id = 1");
        rig.start();
        rig.await(() -> rig.checkNowhere("hidden-"));
        rig.await(rig::checkSettled);
        expect(
                rig,
                "SELECT contact = lower(hex(SHA256('pepperhidden-1'))), contact = (SELECT email FROM app.late FINAL)"
                        + " FROM app.hashed FINAL",
                "1\t1");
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
                CREATE TABLE e (id int PRIMARY KEY);
                CREATE TABLE fg (id int PRIMARY KEY)""");
        rig.configure("column.truncate.to.3.chars", "a.email");
        rig.configure("column.mask.hash.v2.SHA-256.with.salt.pepper", "b.code,c.salary,c.typo");
        rig.configure("databases.app.tables.d.where", "tennant = 7");
        rig.configure("databases.app.tables.e.where", "id = = 7");

        rig.configure("databases.app.tables.f*.where", "id = 1");
        rig.configure("databases.app.tables.*g.where", "id = 2");
        CommandResult check = rig.run("check");

        assertThat(check.status()).isEqualTo(1);
        assertThat(check.out())
                .containsPattern("email of \\w+.a would make two keys one")
                .containsPattern("fg is set by several keys")
                .containsPattern("code of \\w+.b would make two keys one")
                .contains(
                        "holds no text", "names tennant", "is not accepted by the source", "c.typo in column.mask.hash")
                .doesNotContain("pepper");
        rig.launch();
        assertThatThrownBy(rigs.daemon().ended()::join).hasMessageContaining("two keys one");
        rig.product().kill();

        rig.source().sql("DROP TABLE a, b, c, e, fg");
        rig.configure("databases.app.tables.d.where", "tenant = 7");
        rig.skip("app.d");
        rig.start();
        rig.source().sql("ALTER TABLE d DROP tenant; INSERT INTO d VALUES (1, 'hidden-1')");
        rig.await(() -> assertThat(rig.product().log()).contains("names tenant, which is none of its columns"));
        rig.sync();
        rig.product().stop();
        rig.configure("databases.app.tables.d.partition_by", "id % 2");
        rig.start();
        rig.source().sql("ALTER TABLE d ADD tenant int; INSERT INTO d VALUES (2, 'b', 7)");
        expect(rig, "SELECT id FROM app.d FINAL", "2");
        expect(rig, "SELECT partition_key FROM system.tables WHERE database = 'app' AND name = 'd'", "id % 2");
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

    @Test
    void aResyncOfManyRowsByAHashedKeyReadsTheSourceTwiceAtMost(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.MYSQL);
        rig.source().sql("""
                CREATE TABLE t (email varchar(64) PRIMARY KEY, n int);
                INSERT INTO t WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 1000)
                SELECT n, n FROM s""");
        rig.configure("column.mask.hash.v2.SHA-256.with.salt.pepper", "t.email");
        rig.skip("app.t");
        rig.start();
        rig.await(rig::checkSettled);
        rig.replica().sql("INSERT INTO app.t (email, n, _version) SELECT toString(number), 1, 1 FROM numbers(50000)");
        rig.source().sql("SET sql_log_bin = 0; UPDATE t SET n = -1 WHERE n = 5");
        long before = rowsRead(rig);
        assertThat(rig.run("resync", "--table", "t", "--where", "n > 0").status())
                .isZero();
        expect(rig, "SELECT count(), min(n) FROM app.t FINAL", "1000\t-1");
        // Each read follows a search for the end of its range.
        assertThat(rowsRead(rig) - before).isBetween(2000L, 5900L);
    }

    private static long rowsRead(Rig rig) {
        return Long.parseLong(
                rig.source().sql("SHOW GLOBAL STATUS LIKE 'Innodb_rows_read'").replaceAll("\\D", ""));
    }

    private static void expect(Rig rig, String query, String result) {
        rig.await(() -> assertThat(rig.replica().sql(query)).isEqualTo(result));
    }
}
