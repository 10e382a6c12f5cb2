package io.lockstep.writer.plan;

import static io.lockstep.writer.SampleSchemas.INT;
import static io.lockstep.writer.SampleSchemas.LONG;
import static io.lockstep.writer.SampleSchemas.keyed;
import static io.lockstep.writer.SampleSchemas.optional;
import static io.lockstep.writer.SampleSchemas.required;
import static io.lockstep.writer.WriterFixture.CLIENT;
import static io.lockstep.writer.WriterFixture.PLANNER;
import static io.lockstep.writer.WriterFixture.ROWS;
import static io.lockstep.writer.WriterFixture.create;
import static io.lockstep.writer.WriterFixture.describe;
import static io.lockstep.writer.WriterFixture.load;
import static io.lockstep.writer.WriterFixture.select;
import static io.lockstep.writer.WriterFixture.target;
import static io.lockstep.writer.sql.Sql.quote;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockstep.model.ColumnOrigin;
import io.lockstep.model.Problem;
import io.lockstep.model.Row;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.writer.WriterFixture;
import io.lockstep.writer.client.Step;
import io.lockstep.writer.insert.TargetTable;
import io.lockstep.writer.table.ClickHouseDdl;
import io.lockstep.writer.table.ReplicaCatalog;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.table.RowMetadata;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tables that someone else made, in a real ClickHouse. */
class AdoptionTest {
    private static final TableSchema SCHEMA = keyed(required("a", INT));
    private static final String COLUMNS = "(id Int32, a Int32, v UInt64, d UInt8";
    private static final String ENGINE = ") ENGINE = ReplacingMergeTree(v, d) ORDER BY id";

    private final List<Long> floors = new ArrayList<>();

    @Test
    void newRowsMustOutrankTheHighestVersionEvenOfADeletedRow() {
        ReplicaTable table = create(COLUMNS + ENGINE);
        insert(table, "(1, 1, 5, 0), (2, 2, 7000000000000000000, 1)");

        assertThat(adopt(table)).isEqualTo(new Plan.InPlace(List.of(), table, List.of()));
        assertThat(floors).containsExactly(7_000_000_000_000_000_000L);
    }

    @ParameterizedTest
    @ValueSource(strings = {"9223372036854775807", "18446744073709551615"})
    void aVersionThatNothingCanOutrankMeansARebuild(String version) {
        ReplicaTable table = create(COLUMNS + ENGINE);
        insert(table, "(1, 1, " + version + ", 0), (2, 2, 7, 0)");

        assertThat(((Plan.Rebuild) adopt(table)).reason()).contains(version);
        assertThat(floors).containsExactly(7L);
    }

    @Test
    void aTableWithASignColumnKeepsIt() {
        ReplicaTable table =
                create("(id Int32, a Int32, _sign Int8, v UInt64) ENGINE = ReplacingMergeTree(v) ORDER BY id");
        TargetTable target = target(SCHEMA, ((Plan.InPlace) adopt(table)).result());

        load(target, 1, List.of(new Row(1L, 1L), new Row(2L, 2L)));
        ROWS.load(target, sink -> sink.accept(new Row(2L, null), RowMetadata.tombstone(2)));

        assertThat(select("id, _sign", table)).containsExactly("1|1", "2|-1");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "(id Int32, a Int32) ENGINE = ReplacingMergeTree ORDER BY tuple()",
                "(id Int32, a Int32, at DateTime) ENGINE = ReplacingMergeTree(at) ORDER BY id",
                COLUMNS + ") ENGINE = ReplacingMergeTree(v, d) ORDER BY a",
                COLUMNS + ") ENGINE = ReplacingMergeTree(v, d) PARTITION BY d ORDER BY id",
                COLUMNS + ") ENGINE = ReplacingMergeTree ORDER BY (id, v)",
                COLUMNS + ", at DateTime64(9) DEFAULT now64(9)) ENGINE = ReplacingMergeTree(v, d) ORDER BY (id, at)",
                "(id Int32, a Int32, _version UInt64) ENGINE = ReplacingMergeTree ORDER BY (id, _version)"
            })
    void aTableThatCannotReplaceRowsIsRebuiltAsOneThatCan(String definition) {
        ReplicaTable rebuilt = create(((Plan.Rebuild) adopt(create(definition))).design());

        load(target(SCHEMA, rebuilt), 1, List.of(new Row(1L, 1L), new Row(2L, 1L)));
        load(target(SCHEMA, rebuilt), 2, List.of(new Row(1L, 1L)));

        assertThat(select("id", rebuilt)).containsExactly("1", "2");
        assertThat(adopt(rebuilt)).isEqualTo(new Plan.InPlace(List.of(), rebuilt, List.of()));
    }

    @ParameterizedTest
    @ValueSource(strings = {"MergeTree ORDER BY id", "SummingMergeTree ORDER BY id", "Memory"})
    void aTableOfAnotherEngineIsNeverReplaced(String engine) {
        assertThatThrownBy(() -> adopt(create("(id Int32, a Int32) ENGINE = " + engine)))
                .isInstanceOf(Problem.Halt.class)
                .hasMessageContaining(engine.split(" ")[0] + " table named");
    }

    @Test
    void aRebuildKeepsTheUsersColumnsIndexesTtlAndSettings() {
        ReplicaTable table = create(
                "(id Int32, a Int32 COMMENT 'it''s, (a' CODEC(Delta, ZSTD), v UInt64, d UInt8, seen DateTime DEFAULT now(),"
                        + " twice Int64 MATERIALIZED a * 2, INDEX a a TYPE minmax GRANULARITY 3) ENGINE = ReplacingMergeTree(v, d)"
                        + " PARTITION BY id % 2 ORDER BY (a, id) TTL seen + INTERVAL 1 YEAR SETTINGS index_granularity = 64 COMMENT 'mine'");
        TableSchema after = keyed(required("b", INT));

        ReplicaTable rebuilt = create(((Plan.Rebuild) alter(table, after)).design());

        load(target(after, rebuilt), 1, List.of(new Row(1L, 21L)));
        assertThat(select("twice, seen > 0", rebuilt)).containsExactly("42|1");
        assertThat(rebuilt.column("b").orElseThrow().options())
                .isEqualTo(table.column("a").orElseThrow().options())
                .contains("ZSTD");
        assertThat(rebuilt.extras()).containsExactly("INDEX a b TYPE minmax GRANULARITY 3");
        assertThat(rebuilt.engine().orderBy()).containsExactly("b", "id");
        assertThat(rebuilt.engine().partitionBy()).isEqualTo("id % 2");
        assertThat(rebuilt.engine().ttl()).isEqualTo("seen + toIntervalYear(1)");
        assertThat(rebuilt.engine().settings()).contains("index_granularity = 64");
        assertThat(rebuilt.comment()).isEqualTo("mine");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "INDEX fast a TYPE minmax GRANULARITY 1",
                "twice Int64 MATERIALIZED a * 2",
                "twice Int64 ALIAS a * 2",
                "CONSTRAINT small CHECK a < 99"
            })
    void aColumnThatTheUserBuiltOnCanStillBeRenamedAndWidened(String own) {
        ReplicaTable table = create(COLUMNS + ", " + own + ENGINE);
        insert(table, "(1, 21, 1, 0)");

        assertThat(select("b", WriterFixture.apply((Plan.InPlace) alter(table, keyed(required("b", LONG))))))
                .containsExactly("21");
    }

    @ParameterizedTest
    @ValueSource(strings = {"MATERIALIZED 7", "ALIAS 7", "EPHEMERAL 7"})
    void aComputedColumnThatShadowsTheSourcesIsMadeToHoldItsValues(String kind) {
        TableSchema schema = keyed(optional("a", INT));
        ReplicaTable table = create("(id Int32, a Nullable(Int32) " + kind + ", v UInt64, d UInt8" + ENGINE);

        ReplicaTable corrected = WriterFixture.apply((Plan.InPlace) PLANNER.check(schema, table, null));
        load(target(schema, corrected), 1, List.of(new Row(1L, 5L), new Row(2L, null)));

        assertThat(select("a", corrected)).containsExactly("5", "");
    }

    @Test
    void anExchangeThatIsRepeatedDoesNotSwapBack() {
        ReplicaTable live = create(SCHEMA);
        ReplicaTable shadow = create(SCHEMA);
        Step exchange = new ClickHouseDdl(null).exchange(live.name(), shadow);

        exchange.run(CLIENT);
        exchange.run(CLIENT);

        assertThat(describe(live.name()).uuid()).isEqualTo(shadow.uuid());
    }

    @Test
    void aViewInATablesPlaceHaltsAndIsNamed() {
        TableId name = WriterFixture.newName();
        CLIENT.execute("CREATE VIEW " + quote(name) + " AS SELECT 1");

        assertThatThrownBy(() -> describe(name))
                .isInstanceOf(Problem.Halt.class)
                .hasMessageContaining(name.toString());
    }

    private Plan adopt(ReplicaTable table) {
        return new Adoption(PLANNER, new ReplicaCatalog(CLIENT)).plan(SCHEMA, table, null, floors::add);
    }

    private static Plan alter(ReplicaTable table, TableSchema after) {
        return PLANNER.alter(
                SCHEMA,
                new SchemaChange.Alter(after, List.of(new ColumnOrigin.Kept("id"), new ColumnOrigin.Kept("a"))),
                table);
    }

    private static void insert(ReplicaTable table, String rows) {
        CLIENT.execute("INSERT INTO " + quote(table.name()) + " VALUES " + rows);
    }
}
