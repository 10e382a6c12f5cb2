package io.lockstep.config.load;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.config.shaping.Mask;
import io.lockstep.config.shaping.ShapingRules;
import io.lockstep.config.shaping.ShardNames;
import io.lockstep.model.TableId;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ShapingKeysTest {
    private static final TableId USERS = new TableId("app", "users");

    @ParameterizedTest
    @ValueSource(
            strings = {
                "at > now()", "at > CURRENT_DATE", "rand() < 0.5", "id IN (SELECT id FROM other)", "other.id = 1",
                        "mine(id)",
                "unix_timestamp() > id", "id = @tenant", "id = 1; DROP TABLE t", "id = 1) OR (1", "id = 1 -- x",
                        "id = 1 # x",
                "id = 1 /*! OR 1 */", "a = 'x\\'' OR 1", "(id = 1", "id, 1", "`sleep`(1)", "id IN (TABLE other)"
            })
    void aConditionOnMoreThanTheRowIsRefused(String condition) {
        assertThat(SampleConfigs.refusal(() -> SampleConfigs.mysql("databases.app.tables.users.where=" + condition)))
                .contains("databases.app.tables.users.where ");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "column.mask.hash.SHA-256.with.salt.pepper",
                "column.mask.hash.v2.SHA-257.with.salt.pepper",
                "column.mask.hash.v2.SHA-256.with.slat.pepper",
                "column.mask.hash.v2.SHA-256.pepper",
                "colum.mask.hash.v2.SHA-256.with.salt.pepper",
                "column.mask.hsah.v2.SHA-256.with.salt.pepper",
                "column.mask.with.four.chars",
                "columns.truncate.to.3.chars",
                "databases.app.tables.users.wher",
                "databases.app.tables.users.filter",
                "tables.users.where"
            })
    void aKeyThatWouldHideNothingIsRefusedWithoutItsSalt(String key) {
        assertThat(SampleConfigs.refusal(() -> SampleConfigs.mysql(key + "=app.users.email")))
                .doesNotContain("pepper");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"name=users", "name=a.b.c", "name=lockstep.state", "merge_into=sales.*", "merge_into=`a`.b"})
    void aTargetIsOneTableOutsideTheState(String key) {
        assertThat(SampleConfigs.refusal(() -> SampleConfigs.mysql("databases.app.tables.users." + key)))
                .contains("databases.app.tables.users.");
    }

    @Test
    void shardsOfTheSameNameStayApartAcrossPipelines() {
        Function<String, TableId> replica =
                name -> SampleConfigs.mysql("name=" + name, "databases.*.tables.users.merge_into=all.users")
                        .settings()
                        .naming()
                        .replicaOf(USERS);

        assertThat(replica.apply("eu-1")).isNotEqualTo(replica.apply("eu_1"));
        assertThat(replica.apply("eu-1").name()).startsWith(new ShardNames(new TableId("all", "users")).prefix());
    }

    @Test
    void postgresReadsABareUserAsTheSessions() {
        assertThat(SampleConfigs.refusal(() -> SampleConfigs.postgres("databases.app.tables.t.where=USER = 'ann'")))
                .contains("session's user");
        assertThat(SampleConfigs.postgres("databases.app.tables.t.where=\"user\" = 'ann'")
                        .settings()
                        .shaping()
                        .configured())
                .isTrue();
        assertThat(SampleConfigs.mysql("databases.app.tables.t.where=user = 'ann'")
                        .settings()
                        .shaping()
                        .configured())
                .isTrue();
    }

    @Test
    void aMaskMayNameATableAsItIsNamedInClickHouse() {
        ShapingRules rules = SampleConfigs.mysql(
                        "databases.*.tables.users.merge_into=all.people", "column.mask.with.4.chars=all.people.email")
                .settings()
                .shaping();
        assertThat(rules.mask(USERS, "email")).isPresent();
        assertThat(rules.mask(new TableId("app", "_users_gho"), "email")).isPresent();
        assertThat(rules.mask(new TableId("app", "shops"), "email")).isEmpty();
    }

    @Test
    void theWorkingCopyOfAShardIsNoShard() {
        ShapingRules rules = SampleConfigs.mysql("databases.app.tables.*.merge_into=all.users")
                .settings()
                .shaping();

        assertThat(rules.named())
                .accepts(USERS, new TableId("app", "users_new"))
                .rejects(new TableId("app", "_users_gho"));
    }

    @Test
    void aSaltIsNotShownAmongChangedKeysOrInAHint() {
        String mask = "column.mask.hash.v2.SHA-256.with.salt.pepper=app.users.email";

        assertThat(SampleConfigs.mysql(mask).changesFrom(SampleConfigs.mysql()).needRestart())
                .containsExactly("column.mask.hash.v2.SHA-256.with.salt.***");
        assertThat(SampleConfigs.refusal(
                        () -> SampleConfigs.mysql(mask, "column.mask.hash.v3.SHA-256.with.salt.pepper=a")))
                .doesNotContain("pepper");
    }

    @Test
    void aSaltMayComeFromTheEnvironment(@TempDir Path folder) throws IOException {
        Path file = Files.writeString(
                folder.resolve("c.yml"),
                SampleConfigs.YAML + "column.mask.hash.v2.sha-256.with.salt.${SALT}: users.email");

        ShapingRules rules =
                ConfigLoader.fromFile(file, Map.of("SALT", "a.b")).settings().shaping();

        assertThat(rules.mask(USERS, "email").orElseThrow().salt().reveal()).isEqualTo("a.b");
    }

    @Test
    void theMaskThatShowsLeastAndTheMostSpecificConditionWinAlsoForAWorkingCopy() {
        ShapingRules rules = SampleConfigs.mysql(
                        "column.truncate.to.3.chars=app\\.users\\..*", "column.mask.with.4.chars=app.users.email",
                        "databases.*.tables.users.where=a = 1", "databases.app.tables.users.where=b = 'it''s'")
                .settings()
                .shaping();
        TableId copy = new TableId("app", "_users_gho");

        assertThat(rules.mask(copy, "email").orElseThrow().kind()).isEqualTo(Mask.Kind.STARS);
        assertThat(rules.condition(copy).orElseThrow().sql(Map.of("b", "c`"))).isEqualTo("`c``` = 'it''s'");
    }
}
