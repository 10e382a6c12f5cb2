package io.lockstep.testkit.oracle;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.testkit.ClickHouseServer;
import io.lockstep.testkit.PostgresServer;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** An oracle that missed a difference would make every scenario worthless. */
class OracleTest {
    @Test
    void findsEveryKindOfDifference() {
        try (PostgresServer source = PostgresServer.start();
                ClickHouseServer replica = ClickHouseServer.start()) {
            Oracle oracle = new Oracle(source, replica, List.of("app"), Set.of());
            source.sql(
                    "CREATE TABLE t (id int, span interval, tags int[]); INSERT INTO t VALUES (1, '1 day', '{1,NULL}')");
            assertThat(oracle.differences()).containsExactly("app.t: no such table in the replica");

            replica.sql("CREATE DATABASE app");
            replica.sql(
                    "CREATE TABLE app.t (id Int32, span String, tags Array(Nullable(Int32))) ENGINE = ReplacingMergeTree ORDER BY id");
            replica.sql("INSERT INTO app.t VALUES (1, 'P1D', [1, NULL])");
            assertThat(oracle.differences()).isEmpty();

            source.sql("INSERT INTO t SELECT * FROM t");
            assertThat(oracle.differences())
                    .singleElement()
                    .asString()
                    .contains("1 source rows not in the replica, 0 replica");
            replica.sql("INSERT INTO app.t VALUES (1, 'P1D', [1, 0])");
            assertThat(oracle.differences())
                    .singleElement()
                    .asString()
                    .contains("tags: source [[1, null]], replica [[1, 0]]");
            source.sql("ALTER TABLE t ADD note text");
            assertThat(oracle.differences()).containsExactly("app.t: the replica lacks columns [note]");
            source.sql("ALTER TABLE t DROP span");
            assertThat(oracle.differences()).containsExactly("app.t: the replica still has columns [span]");
            source.sql("DROP TABLE t");
            assertThat(oracle.differences()).containsExactly("app.t: in the replica only");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            NUMBER   | 1.50                       | 1.5                  | 1.5000000000000000000001
            NUMBER   | t                          | true                 | 0
            DOUBLE   | -Infinity                  | -inf                 | inf
            FLOAT    | 0.10000000149011612        | 0.1                  | 0.10000001
            MOMENT   | 2020-01-01 00:00:00.000+00 | 2020-01-01           | 2020-01-01 00:00:00.000001
            MOMENT   | 2020-01-01 00:00:00.10     | 2020-01-01T00:00:00.1 | 2020-01-01 00:00:00.01
            DURATION | -00:00:01.50               | -0:00:01.5           | 00:00:01.5
            DOCUMENT | {"a": 1.0, "b": [true]}    | {"b":[true],"a":1}   | {"a": "1", "b": [true]}
            """)
    void ignoresSpellingButNotValue(String type, String text, String same, String other) throws Exception {
        CanonicalValue meaning =
                (CanonicalValue) CanonicalValue.class.getField(type).get(null);
        assertThat(meaning.of(text.getBytes(UTF_8)))
                .isEqualTo(meaning.of(same.getBytes(UTF_8)))
                .isNotEqualTo(meaning.of(other.getBytes(UTF_8)));
    }
}
