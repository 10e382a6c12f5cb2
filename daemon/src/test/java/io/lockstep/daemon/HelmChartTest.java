package io.lockstep.daemon;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import io.lockstep.config.Config;
import io.lockstep.config.load.ConfigLoader;
import io.lockstep.testkit.CommandResult;
import io.lockstep.testkit.Helm;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What Helm makes of the chart. No cluster runs. */
class HelmChartTest {
    private static final String CHART = "../docker/chart";
    private static final String CONFIG = """
            config:
              database: {hostname: mysql.internal, user: lockstep}
              clickhouse.server.url: clickhouse.internal
              clickhouse.server.password: ${OTHER}
              insert.max.rows: 2000000
              table.include.list: ['shop\\.orders', 'shop\\.größe']
            """;
    private static final String SECRETS = """
            secrets: {LOCKSTEP_CLI_TOKEN: sesame, LOCKSTEP_DATABASE_PASSWORD: "a: 'b' #é", OTHER: "007"}
            """;

    @Test
    void itPassesLintWithAndWithoutValues() {
        Helm.run("", "lint", "--strict", CHART).orThrow();
        Helm.run(CONFIG + SECRETS, "lint", "--strict", CHART).orThrow();
    }

    @Test
    void theDaemonAcceptsWhatThePodsGetAndAnswersTheirProbes(@TempDir Path folder) throws IOException {
        Map<String, JsonNode> kinds = render(CONFIG + SECRETS);
        JsonNode container = kinds.get("Deployment").at("/spec/template/spec/containers/0");
        Map<String, String> environment = new HashMap<>();
        for (Map.Entry<String, JsonNode> secret :
                kinds.get("Secret").path("data").properties()) {
            environment.put(
                    secret.getKey(),
                    new String(Base64.getDecoder().decode(secret.getValue().asText()), UTF_8));
        }
        container
                .path("env")
                .forEach(entry -> environment.put(
                        entry.path("name").asText(), entry.path("value").asText()));
        Path file = Files.writeString(
                folder.resolve("config.yml"),
                kinds.get("ConfigMap").at("/data/config.yml").asText());

        Config config = ConfigLoader.fromFile(file, environment);

        assertThat(config.warnings()).isEmpty();
        assertThat(config.settings().source().password().reveal()).isEqualTo("a: 'b' #é");
        assertThat(config.settings().clickHouse().password().reveal()).isEqualTo("007");
        assertThat(config.settings().tuning().chunkRows()).isEqualTo(2_000_000);
        assertThat(config.service().address()).isEqualTo("0.0.0.0");
        assertThat(container.path("ports").findValuesAsText("containerPort"))
                .containsExactly(
                        "" + config.service().port(), "" + config.service().metricsPort());
        assertThat(container.findValuesAsText("path")).containsExactly("/healthz", "/healthz", "/healthz");
        assertThat(container.at("/envFrom/0/secretRef/name"))
                .isEqualTo(kinds.get("Secret").at("/metadata/name"));
        assertThat(kinds.get("Deployment").at("/spec/replicas").asInt()).isEqualTo(2);
        assertThat(kinds).containsOnlyKeys("ConfigMap", "Secret", "Deployment", "Service", "PodDisruptionBudget");
        assertThat(Path.of("../pom.xml"))
                .content(UTF_8)
                .contains("<version>" + container.path("image").asText().split(":")[1] + "</version>\n  <packaging>");
    }

    @Test
    void existingSecretsAreUsedAndAChangeReplacesThePods() throws IOException {
        String own = "existingSecret: mine\ntlsSecret: certificates\n";
        Map<String, JsonNode> kinds = render(CONFIG + own);
        JsonNode pod = kinds.get("Deployment").at("/spec/template");

        assertThat(kinds).doesNotContainKey("Secret");
        assertThat(pod.findValue("secretRef").path("name").asText()).isEqualTo("mine");
        assertThat(pod.findValuesAsText("secretName")).containsExactly("certificates");
        assertThat(render(CONFIG + "  copy.threads: 3\n" + own)
                        .get("Deployment")
                        .at("/spec/template"))
                .isNotEqualTo(pod);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {config: {name: a}}                                      | needs a token
            {config: {database.password: p}, existingSecret: s}      | in clear
            {config: {database: {password: $p}}, existingSecret: s}  | in clear
            {secrets: {LOCKSTEP_CLI_TOKEN: t}, existingSecret: s}    | not both
            {secrets: {LOCKSTEP_CLI_TOKEN: 007}}                     | string
            {replica: 3}                                             | replica
            """)
    void aMistakeIsRefused(String values, String message) {
        CommandResult result = Helm.run(values, "template", "shop", CHART);

        assertThat(result.status()).isNotZero();
        assertThat(result.err()).contains(message);
    }

    private static Map<String, JsonNode> render(String values) throws IOException {
        String manifests = Helm.run(values, "template", "shop", CHART).orThrow();
        Map<String, JsonNode> kinds = new HashMap<>();
        for (JsonNode manifest : new YAMLMapper()
                .readerFor(JsonNode.class)
                .<JsonNode>readValues(manifests)
                .readAll()) {
            kinds.put(manifest.path("kind").asText(), manifest);
        }
        return kinds;
    }
}
