package io.lockstep.config.load;

import static io.lockstep.config.load.SampleConfigs.YAML;
import static io.lockstep.config.load.SampleConfigs.refusal;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.config.Config;
import io.lockstep.config.Settings;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ConfigLoaderTest {
    private static final String SECRET = "hunter2";

    @TempDir
    Path folder;

    private Config load(String yaml) {
        return load(yaml.getBytes(UTF_8), Map.of());
    }

    private Config load(byte[] yaml, Map<String, String> environment) {
        try {
            return ConfigLoader.fromFile(Files.write(folder.resolve("config.yml"), yaml), environment);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String password(Config config) {
        return config.settings().source().password().reveal();
    }

    @ParameterizedTest
    @ValueSource(strings = {"mysql", "postgres"})
    void theExamplesLoad(String name) {
        Config config = ConfigLoader.fromFile(
                Path.of("examples", name + ".yml"),
                Map.of("MYSQL_PASSWORD", SECRET, "POSTGRES_PASSWORD", SECRET, "CLICKHOUSE_PASSWORD", SECRET));
        assertThat(config.settings().source().kind().name()).isEqualToIgnoringCase(name);
        assertThat(config.warnings()).isEmpty();
        assertThat(config.toString()).doesNotContain(SECRET);
    }

    @Test
    void nestedMeansTheSameAsFlat() {
        Config nested = load("""
                ---
                database:
                  hostname: db
                  user: u
                  include.list:
                    - a
                    - b
                clickhouse: {server: {url: ch}}
                """);
        assertThat(nested.values())
                .isEqualTo(load(YAML + "database.include.list: a,b").values());
    }

    @ParameterizedTest
    @ValueSource(strings = {"007", "1.10", "no", "1e3", "0x1F", "1_000", "2024-01-01", "a#b", "pa$$word", "päß"})
    void aValueKeepsItsText(String text) {
        assertThat(password(load(YAML + "database.password: " + text))).isEqualTo(text);
    }

    @Test
    void windowsEncodings() {
        String text = "\uFEFF" + (YAML + "database.password: ä\n").replace("\n", "\r\n");
        assertThat(password(load(text))).isEqualTo("ä");
        assertThat(password(load(text.getBytes(StandardCharsets.UTF_16LE), Map.of())))
                .isEqualTo("ä");
        assertThat(refusal(() -> load(text.substring(1).getBytes(ISO_8859_1), Map.of())))
                .contains("not UTF-8");
    }

    @Test
    void references() throws IOException {
        Files.writeString(folder.resolve("secret"), " ${not} again\n");
        byte[] yaml = (YAML + "database.password: ${A}|${file:secret}|$${A}").getBytes(UTF_8);
        assertThat(password(load(yaml, Map.of("A", "$1\\")))).isEqualTo("$1\\| ${not} again|${A}");
        assertThat(refusal(() -> load(YAML + "database.password: ${A}\ncli.token: ${file:none}")))
                .contains(
                        "line 4: database.password refers to ${A}",
                        "line 5: cli.token refers to ${file:none}, but the file does not exist");
    }

    @Test
    void theEnvironmentAlone() {
        Config config = ConfigLoader.fromEnvironment(Map.of(
                "database.hostname",
                "db",
                "LOCKSTEP_DATABASE_USER",
                "u",
                "LOCKSTEP_CLICKHOUSE_SERVER_URL",
                "ch",
                "ignore_delete",
                "true",
                "PATH",
                "/bin",
                "LOCKSTEP_JAVA_OPTS",
                "-Xmx1g",
                "LOCKSTEP_CLI_PROT",
                "1"));
        assertThat(config.values()).isEqualTo(load(YAML + "ignore_delete: true").values());
        assertThat(config.warnings())
                .containsExactly("LOCKSTEP_CLI_PROT is not a known variable. Did you mean LOCKSTEP_CLI_PORT?");
    }

    @Test
    void aPrefixedVariableWinsOverTheFile() {
        assertThat(load(YAML.getBytes(UTF_8), Map.of("LOCKSTEP_DATABASE_USER", "v"))
                        .settings()
                        .source()
                        .user())
                .isEqualTo("v");
    }

    @Test
    void allProblemsComeAtOnce() {
        assertThat(refusal(
                        () -> load("database.hostnam: db\ndatabase.user: u\ndatabase.port: many\non.log.gap: skip\n")))
                .contains(
                        "config.yml",
                        "line 3: database.port must be a whole number from 1 to 65535.",
                        "line 4: on.log.gap must be one of copy, halt.",
                        "database.hostname is missing",
                        "clickhouse.server.url is missing",
                        "line 1: database.hostnam is not a known key. Did you mean database.hostname?");
    }

    @Test
    void aKeyGivenTwiceIsRemarkedOn() {
        assertThat(load(YAML + "database.user: v").warnings())
                .containsExactly("line 4: database.user is also set on line 2; the later one counts.");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                ": *%s",
                ": &%s",
                ": !%s",
                ": [%s]",
                ": {%s}",
                ": @%s",
                ": \"%s",
                ":%s",
                "=%s",
                ": a${%s}",
                ": %s: x",
                ": !x %s",
                ": &x %s"
            })
    void aMistypedPasswordIsRefusedByLineAndNotShown(String form) {
        assertThat(refusal(() -> load(YAML + "database.password" + form.formatted(SECRET) + "\nname: n\n")))
                .contains("line 4")
                .doesNotContain(SECRET);
    }

    @Test
    void unreadableFiles() {
        assertThat(refusal(() -> ConfigLoader.fromFile(folder.resolve("none"), Map.of())))
                .contains("none", "does not exist");
        assertThat(refusal(() -> ConfigLoader.fromFile(folder, Map.of()))).contains("cannot be read");
        assertThat(refusal(() -> load("a=b\nc=d"))).contains("key: value");
        assertThat(refusal(() -> load(""))).contains("database.hostname is missing");
    }

    @Test
    void damagedFilesLoadOrAreRefusedAndNeverShowASecret() throws IOException {
        String original =
                Files.readString(Path.of("src/test/resources/altinity.yml")).replace("repl-secret", SECRET);
        String alphabet = ":-#'\"\\{}[]$&*!|>%,. \t\n\0é9";
        Random random = new Random(20);
        int refused = 0;
        for (int round = 0; round < 500; round++) {
            StringBuilder text = new StringBuilder(original);
            for (int edit = random.nextInt(3); edit >= 0; edit--) {
                int at = random.nextInt(text.length());
                text.replace(
                        at, at + random.nextInt(4), String.valueOf(alphabet.charAt(random.nextInt(alphabet.length()))));
            }
            String said;
            try {
                Config config = load(text.toString());
                said = config.warnings() + " " + config.notes();
            } catch (Problem.Refusal refusal) {
                said = refusal.getMessage();
                refused++;
            }
            assertThat(said).as(text.toString()).doesNotContain(SECRET);
        }
        assertThat(refused).isBetween(50, 450);
    }

    @Test
    void anyValueOfAnyDocumentedKeyLoadsOrIsRefused() throws IOException {
        List<String> keys = Pattern.compile("`([a-z_]+(?:\\.[\\w*]+)+)`|(?m)^([a-z_]+(?:\\.\\w+)+):")
                .matcher(Files.readString(Path.of("../docs/configuration.md")))
                .results()
                .map(key -> key.group(key.group(1) == null ? 2 : 1))
                .distinct()
                .toList();
        List<String> pieces = List.of(
                "",
                " ",
                "0",
                "-1",
                "7",
                "99999999999999999999",
                "1e9",
                "true",
                "No",
                "d",
                "MiB",
                "*",
                "(",
                "[",
                "\\",
                "|",
                "||",
                ",",
                ":",
                ".",
                "=",
                "\"",
                "${",
                "${file:",
                "}",
                "{{",
                "https://",
                "jdbc:clickhouse://",
                "UTC",
                "\0",
                "é",
                "\n");
        Random random = new Random(21);
        int refused = 0;
        for (int round = 0; round < 5000; round++) {
            String[] pairs = Stream.generate(() -> keys.get(random.nextInt(keys.size())) + "="
                            + random.ints(1 + random.nextInt(3), 0, pieces.size())
                                    .mapToObj(pieces::get)
                                    .collect(Collectors.joining()))
                    .limit(1 + random.nextInt(2))
                    .toArray(String[]::new);
            try {
                Settings settings =
                        (random.nextBoolean() ? SampleConfigs.mysql(pairs) : SampleConfigs.postgres(pairs)).settings();
                TableId table = new TableId("shop", "orders");
                assertThat(settings.naming().replicaOf(table).name())
                        .as(List.of(pairs).toString())
                        .contains("orders");
                assertThat(settings.layout().overrides().apply(table).types().apply("unmentioned"))
                        .isEmpty();
            } catch (Problem.Refusal refusal) {
                assertThat(refusal).hasNoCause();
                refused++;
            } catch (RuntimeException crash) {
                throw new AssertionError(List.of(pairs).toString(), crash);
            }
        }
        assertThat(keys).hasSizeGreaterThan(70);
        assertThat(refused).isBetween(500, 4500);
    }
}
