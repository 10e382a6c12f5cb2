package io.lockstep.daemon.init;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockstep.config.Config;
import io.lockstep.config.load.ConfigLoader;
import io.lockstep.config.text.Secret;
import io.lockstep.daemon.rig.Orders;
import io.lockstep.daemon.rig.Rigs;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.testkit.CommandResult;
import io.lockstep.testkit.Scratch;
import io.lockstep.testkit.TestServer;
import io.lockstep.testkit.scenario.Flavor;
import io.lockstep.testkit.scenario.Rig;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

@ExtendWith(Rigs.Shared.class)
class InitTest {
    @AutoClose
    private final Scratch folder = new Scratch();

    private final Path file = folder.resolve("new.yml");

    @ParameterizedTest
    @EnumSource
    void writesAShortFileWithNoPasswordThatReplicates(Flavor flavor, Rigs rigs) {
        Rig rig = rigs.fresh(flavor);
        rig.source().sql(Orders.CREATE);

        assertThat(init(rig, rig.source().user(), TestServer.PASSWORD, "--set", "cli.port=0")
                        .orThrow())
                .contains("app.orders", "Ready to run.", "Next: lockstep run --config " + file);

        assertThat(folder.read("new.yml")).hasLineCount(9).doesNotContain(TestServer.PASSWORD);
        rig.product().launch(file);
        rig.sync();
    }

    @Test
    void writesNothingUnlessItCanLogInAndOverwritesNothingUnasked(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.MYSQL);
        CommandResult wrong = init(rig, rig.source().user(), "wrong-one");
        assertThat(wrong.status()).isEqualTo(2);
        assertThat(wrong.err()).contains("password", "was not written").doesNotContain("wrong-one");
        assertThat(file).doesNotExist();

        folder.write("new.yml", "mine");
        assertThat(init(rig, rig.source().user(), TestServer.PASSWORD).err()).contains("exists", "--force");
        assertThat(file).hasContent("mine");

        rig.source().sql("DROP USER IF EXISTS fresh; CREATE USER fresh IDENTIFIED BY '" + TestServer.PASSWORD + "'");
        CommandResult ungranted = init(rig, "fresh", TestServer.PASSWORD, "--force");
        assertThat(ungranted.status()).isEqualTo(1);
        assertThat(ungranted.out()).contains("Fix: GRANT SELECT, REPLICATION SLAVE", "After the fix: lockstep check");
        assertThat(folder.read("new.yml")).contains("database.user: fresh");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        db:3306                            | must be given as mysql://
        oracle://u:hush@db                 | must be given as mysql://
        mysql://db                         | names no user
        postgresql://u:hush@db:5433        | names no database
        postgresql://u@db/a?password=hush  | no option but sslmode
        mysql://u:hush%zz@db               | Write %25
        """)
    void aBadUrlIsExplainedAndNotRepeated(String url, String advice) {
        assertThatThrownBy(() -> ServerUrl.source(url))
                .isInstanceOf(Problem.Refusal.class)
                .hasMessageContaining(advice)
                .hasMessageNotContaining("hush")
                .hasNoCause();
    }

    @Test
    void aUrlsPasswordIsKeptApart() {
        ServerUrl url = ServerUrl.source("postgres://me@corp:p@ss/w+rd%21?@db_1:5433,[::1]/shop?sslmode=Require");
        assertThat(url.keys())
                .isEqualTo(Map.of(
                        "database.hostname", "db_1:5433,[::1]",
                        "database.user", "me@corp",
                        "database.dbname", "shop",
                        "database.sslmode", "require"));
        assertThat(url.password()).isEqualTo(new Secret("p@ss/w+rd!?"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "database.password=hush",
                "cli.token=hush",
                "column.mask.hash.v2.SHA-256.with.salt.hush=a.b.c",
                "clickhouse.jdbc.params=key_store_password=hush"
            })
    void aFurtherKeyHoldsNoSecret(String assignment) {
        ConfigDraft draft = new ConfigDraft(Map.of());
        assertThatThrownBy(() -> draft.set(assignment)).hasMessageContaining("would write a secret");
        draft.set(assignment.replace("hush", "${HUSH}"));
        assertThat(draft.yaml()).contains("${HUSH}");
    }

    @Test
    void anyNameComesBackFromTheFileAsItWasGiven() {
        Random random = new Random(1);
        List<String> pieces = List.of(
                "a", "7", "null", "é", "${X}", "$", ": ", " #", "'", "\"", "\\", "*", "&", "[", "{", ",", ".", "-", "~",
                "@", "/", "%", "+");
        for (int i = 0; i < 300; i++) {
            String name = random.ints(1 + random.nextInt(4), 0, pieces.size())
                    .mapToObj(pieces::get)
                    .collect(Collectors.joining())
                    .strip();
            String escaped = URLEncoder.encode(name, StandardCharsets.UTF_8).replace("+", "%20");
            ConfigDraft draft = new ConfigDraft(Map.of());
            ServerUrl.source("mysql://" + escaped + "@db/" + escaped).keys().forEach(draft::put);
            ServerUrl.clickHouse("https://ch").keys().forEach(draft::put);

            Config read = ConfigLoader.fromFile(folder.write("new.yml", draft.yaml()), Map.of());

            assertThat(read.settings().source().user()).isEqualTo(name);
            assertThat(read.settings().filter().includes(new TableId(name, "t")))
                    .as(name)
                    .isTrue();
            assertThat(read.settings().filter().includes(new TableId("b", "t")))
                    .as(name)
                    .isFalse();
            assertThat(read.values()).isEqualTo(draft.load(file).values());
        }
    }

    private CommandResult init(Rig rig, String user, String password, String... more) {
        String source = rig.flavor().pick("mysql", "postgresql") + "://" + user + "@"
                + rig.source().host() + ":" + rig.source().port() + "/app";
        Stream<String> words = Stream.of(
                "init",
                "--config=" + file,
                "--source=" + source,
                "--source-password-file=" + folder.write("source", password + "\n"),
                "--clickhouse=http://" + rig.replica().user() + "@"
                        + rig.replica().host() + ":" + rig.replica().port(),
                "--clickhouse-password-file=" + folder.write("clickhouse", TestServer.PASSWORD));
        return rig.product().run(Stream.concat(words, Stream.of(more)).toList());
    }
}
