package io.lockstep.config.load;

import static io.lockstep.config.load.SampleConfigs.mysql;
import static io.lockstep.config.load.SampleConfigs.refusal;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class KeySuggestionsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        database.host              | database.hostname
        database.username          | database.user
        database.userName          | database.user
        database.pwd               | database.password
        database.prot              | database.port
        database.name              | database.dbname or database.include.list
        database.ssl               | database.ssl.mode or database.sslmode
        mysql.host                 | database.hostname
        source.type                | connector.class
        clickhouse.host            | clickhouse.server.url
        clickhouse.server.host     | clickhouse.server.url
        clickhouse.server.username | clickhouse.server.user
        clickhouse.database        | clickhouse.database.override.map
        cli.host                   | cli.address
        tables                     | table.include.list
        include.tables             | table.include.list
        logging.level              | log.level
        verify_intervals           | verify.interval
        copy.rows                  | copy.rows.per.second
        """)
    void namesTheKeyThatWasMeant(String key, String meant) {
        assertThat(answerTo(key)).endsWith(key + " is not a known key. Did you mean " + meant + "?");
    }

    @ParameterizedTest
    @ValueSource(strings = {"database.timeout", "database.charset", "database.pool", "clickhouse.timeout", "log.file"})
    void suggestsNothingThatOnlyLooksAlike(String key) {
        assertThat(answerTo(key)).endsWith(key + " is not a known key.");
    }

    @Test
    void variablesGetTheSameSuggestions() {
        assertThat(refusal(() -> ConfigLoader.fromEnvironment(
                        Map.of("LOCKSTEP_DATABASE_HOST", "db", "LOCKSTEP_DATABASE_USERNAME", "u"))))
                .contains(
                        "LOCKSTEP_DATABASE_HOST is not a known variable. Did you mean LOCKSTEP_DATABASE_HOSTNAME?",
                        "LOCKSTEP_DATABASE_USERNAME is not a known variable. Did you mean LOCKSTEP_DATABASE_USER?");
    }

    @Test
    void postgresIsKnownByThePortInItsHost() {
        assertThat(refusal(() -> mysql("database.hostname=db:5432"))).contains("database.dbname is missing");
    }

    private static String answerTo(String key) {
        return refusal(() -> mysql(key + "=x", "config.keys.strict=true"));
    }
}
