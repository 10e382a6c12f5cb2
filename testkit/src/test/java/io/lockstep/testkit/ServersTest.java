package io.lockstep.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ServersTest {
    @ParameterizedTest
    @ValueSource(strings = {"mysql", "postgres"})
    void aSourceKeepsItsDataThroughACrashAndLosesItInAReset(String kind) throws SQLException {
        ServerOptions tls = ServerOptions.DEFAULT.withTls();
        try (SourceServer server = kind.equals("mysql") ? MySqlServer.start(tls) : PostgresServer.start(tls)) {
            server.sql("CREATE TABLE t (v text); INSERT INTO t VALUES ('é')");
            server.restart();
            try (Connection connection = server.connect();
                    ResultSet row = connection.createStatement().executeQuery("SELECT v FROM t")) {
                assertThat(row.next()).isTrue();
                assertThat(row.getString(1)).isEqualTo("é");
            }
            server.reset();
            assertThatThrownBy(() -> server.sql("SELECT v FROM t")).hasMessageContaining("exist");
        }
    }

    @Test
    void clickHouseKeepsItsDataThroughACrashAndLosesItInAReset() {
        try (ClickHouseServer server = ClickHouseServer.start()) {
            server.sql("CREATE DATABASE app");
            server.sql("CREATE TABLE app.t ENGINE = MergeTree ORDER BY v AS SELECT 'é' AS v");
            server.restart();
            assertThat(server.sql("SELECT v FROM app.t SETTINGS log_queries = 1"))
                    .isEqualTo("é");
            server.sql("SYSTEM FLUSH LOGS");
            assertThat(server.sql("SELECT count() > 0 FROM system.query_log")).isEqualTo("1");
            server.reset();
            assertThatThrownBy(() -> server.sql("SELECT v FROM app.t")).hasMessageContaining("UNKNOWN_DATABASE");
        }
    }
}
