package io.lockstep.daemon.safety;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.daemon.rig.Orders;
import io.lockstep.daemon.rig.Rigs;
import io.lockstep.testkit.Await;
import io.lockstep.testkit.ClickHouseServer;
import io.lockstep.testkit.scenario.Flavor;
import io.lockstep.testkit.scenario.Rig;
import io.lockstep.testkit.scenario.SourceKind;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Missing grants are one error with one fix, and the manual's statements are enough. */
@ExtendWith(Rigs.Shared.class)
class GrantsTest {
    @Test
    void theManualsGrantsForClickHouseAreEnough(Rigs rigs) throws IOException {
        Rig rig = rigs.fresh(Flavor.MYSQL);
        rig.source()
                .sql(Orders.CREATE + "CREATE TABLE people (id int PRIMARY KEY, note text); INSERT INTO people"
                        + " VALUES (1, 'erase-me')");
        rig.configure("clickhouse.server.user", ClickHouseServer.GRANTED);
        rig.configure("trash.retention", "1s");
        rig.replica().grant(documented("Grants"));
        rig.run("check").orThrow();
        rig.start();
        rig.product().kill();
        rig.source().sql("""
            DELETE FROM people; ALTER TABLE orders MODIFY id bigint, RENAME COLUMN n TO m; RENAME TABLE orders TO sales;
            CREATE TABLE t (n int); TRUNCATE t; ALTER TABLE t ADD m int, DROP n; DROP TABLE t""");
        rig.start();
        rig.await(() -> rig.checkNowhere("erase-me"));
        rig.product().stop();

        rig.replica().grant(documented("Grants", "Grants for consistent views"));
        rig.configure("consistent.tables", "sales");
        rig.run("check").orThrow();
        rig.start();
        rig.run("wait").orThrow();
        assertThat(rig.replica().sql("SELECT count() FROM app_consistent.sales"))
                .isEqualTo("3");
        assertThat(rig.product().log()).doesNotContain("lacks a grant");
    }

    @Test
    void clickHousesMissingGrantsAreOneStatement(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.MYSQL);
        rig.source().sql(Orders.CREATE);
        String held = "GRANT SELECT ON app.* TO " + ClickHouseServer.GRANTED;
        rig.replica().grant(List.of(held));
        rig.configure("clickhouse.server.user", ClickHouseServer.GRANTED);

        String fix = onlyFix(rig);
        assertThat(fix).startsWith("GRANT INSERT, ").containsOnlyOnce("GRANT").doesNotContain(";");
        rig.launch();
        Await.untilAsserted(() -> assertThat(rig.product().log()).contains("Refusal", fix));
        rig.product().kill();

        rig.replica().grant(List.of(held, fix));
        rig.run("check").orThrow();
    }

    @ParameterizedTest
    @EnumSource
    void aSourcesMissingGrantsAreOneStatement(SourceKind kind, Rigs rigs) {
        Rig rig = rigs.fresh(kind);
        IntStream.range(0, 5).forEach(n -> rig.source().sql("CREATE TABLE t" + n + " (id int PRIMARY KEY)"));
        rig.source()
                .sql(rig.flavor()
                        .pick(
                                "DROP USER IF EXISTS novice; CREATE USER novice IDENTIFIED BY '%s'",
                                "DROP ROLE IF EXISTS novice; CREATE ROLE novice LOGIN REPLICATION PASSWORD '%s';"
                                        + " GRANT CREATE ON DATABASE app TO novice")
                        .formatted(rig.source().password()));
        rig.configure("database.user", "novice");

        String fix = onlyFix(rig);
        assertThat(fix).matches("GRANT [^;]*;?");
        rig.source().sql(fix);

        rig.run("check").orThrow();
    }

    private static String onlyFix(Rig rig) {
        String out = rig.run("check").out();
        assertThat(out).containsOnlyOnce("ERROR").contains("fix 1 error first");
        return out.replaceFirst("(?s).*ERROR.*?Fix: ([^\n]*).*", "$1");
    }

    /** The GRANT statements in the first block of SQL under each of these headings. */
    private static List<String> documented(String... headings) throws IOException {
        String page = Files.readString(Path.of("../docs/clickhouse.md"));
        return Stream.of(headings)
                .map(heading -> page.replaceFirst("(?s).*?# " + heading + "\n.*?```sql\n(.*?)```.*", "$1"))
                .flatMap(block ->
                        Pattern.compile("(?m)^GRANT [^;]*").matcher(block).results())
                .map(statement -> statement.group().replace(" shop", " app"))
                .toList();
    }
}
