package io.lockstep.connect.sink.envelope;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SchemaRecordsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            mysql   | t | ALTER TABLE t ADD n int COMMENT 'drop me', MODIFY v text  | ~~
            mysql   | t | CREATE TABLE t (c int COMMENT 'CREATE OR REPLACE TABLE')  | ~~
            mysql   | t | DROP TEMPORARY TABLE t                                    | ~~
            mysql   | t | ALTER TABLE "t" DROP "a b", RENAME TO other.u             | COLUMNS app.t {} [a b], RENAME other.u {} []
            mysql   | t | DROP TABLE App.T                                          | DROP app.t {} []
            mysql   | t | ALTER TABLE t EXCHANGE PARTITION p WITH TABLE u           | UNLOGGED app.t {} [], UNLOGGED app.u {} []
            mariadb | t | ALTER TABLE t NOWAIT CHANGE IF EXISTS a b int             | COLUMNS app.t {a=b} []
            mariadb | t | SET STATEMENT lock_wait_timeout = 1 FOR DROP TABLE t      | DROP app.t {} []
            mariadb | t | CREATE OR REPLACE TABLE t (id int PRIMARY KEY)            | DROP app.t {} []
            mariadb | t | CREATE OR REPLACE DATABASE app                            | DROP app. {} []
            """)
    void aStatementGivesItsRenamesAndDrops(String connector, String table, String sql, String actions) {
        assertThat(SchemaRecords.actions(record(connector, table, sql), List.of()).stream()
                        .map(action -> action.kind() + " " + action.to().database() + "."
                                + action.to().table() + " " + action.renames() + " " + action.dropped())
                        .collect(joining(", ")))
                .isEqualTo(actions);
    }

    @Test
    void whatCannotBeParsedIsBadUnlessItIsIgnored() {
        Envelope odd = record("mysql", "t", "DROP TABLE t QUICKLY");
        assertThatThrownBy(() -> SchemaRecords.actions(odd, List.of())).hasMessageContaining("ignore.ddl.regex");
        assertThat(SchemaRecords.actions(odd, List.of(Pattern.compile("QUICKLY"))))
                .isEmpty();
    }

    private static Envelope record(String connector, String table, String sql) {
        Struct source = struct(Map.of("connector", connector, "name", "shop", "db", "app", "table", table));
        return Envelope.of(struct(Map.of("source", source, "ts_ms", 1L, "databaseName", "app", "ddl", sql)))
                .orElseThrow();
    }

    private static Struct struct(Map<String, Object> fields) {
        SchemaBuilder schema = SchemaBuilder.struct();
        fields.forEach((name, value) -> schema.field(
                name,
                value instanceof Struct inner
                        ? inner.schema()
                        : value instanceof Long ? Schema.INT64_SCHEMA : Schema.STRING_SCHEMA));
        Struct struct = new Struct(schema.build());
        fields.forEach(struct::put);
        return struct;
    }
}
