package io.lockstep.writer.rows;

import static io.lockstep.writer.SampleSchemas.INT;
import static io.lockstep.writer.SampleSchemas.SOURCE;
import static io.lockstep.writer.SampleSchemas.TEXT;
import static io.lockstep.writer.SampleSchemas.keyed;
import static io.lockstep.writer.SampleSchemas.keyless;
import static io.lockstep.writer.SampleSchemas.optional;
import static io.lockstep.writer.SampleSchemas.required;
import static io.lockstep.writer.WriterFixture.CLIENT;
import static io.lockstep.writer.WriterFixture.DIALECT;
import static io.lockstep.writer.WriterFixture.ROWS;
import static io.lockstep.writer.WriterFixture.create;
import static io.lockstep.writer.WriterFixture.load;
import static io.lockstep.writer.WriterFixture.select;
import static io.lockstep.writer.WriterFixture.target;
import static io.lockstep.writer.type.SampleValues.day;
import static io.lockstep.writer.type.SampleValues.micros;
import static io.lockstep.writer.type.SampleValues.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.lockstep.config.Layout;
import io.lockstep.model.ColumnType;
import io.lockstep.model.Infinity;
import io.lockstep.model.Row;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.TableSchema;
import io.lockstep.model.Verbatim;
import io.lockstep.writer.SampleSchemas;
import io.lockstep.writer.insert.TargetTable;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.table.RowId;
import io.lockstep.writer.table.RowMetadata;
import io.lockstep.writer.type.ClickHouseDialect;
import io.lockstep.writer.type.UnfitValue;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class ReplicaRowsTest {
    private static final ColumnType DATE = new ColumnType.Date(false);
    private static final ColumnType MOMENT = new ColumnType.Timestamp(6, false);
    private static final ColumnType MONEY = new ColumnType.Decimal(9, 3);

    static Stream<Arguments> unfit() {
        return Stream.of(
                arguments(INT, "Int8", 300L, "127"),
                arguments(INT, "UInt64", -1L, "0"),
                arguments(new ColumnType.Int(64, false), "Int64", -1L, "9223372036854775807"),
                arguments(MONEY, "Decimal(4, 2)", new BigDecimal("1.005"), "1.01"),
                arguments(MONEY, "Decimal(4, 2)", new BigDecimal("-99.999"), "-99.99"),
                arguments(MONEY, "Nullable(Decimal(9, 3))", new Verbatim("NaN", null), ""),
                arguments(new ColumnType.Real(64), "Float32", 0.1, "0.1"),
                arguments(DATE, "Date32", day("1000-01-01"), "1900-01-01"),
                arguments(DATE, "Date32", null, "1970-01-01"),
                arguments(DATE, "Date32", new Verbatim("2020-00-15", day("2020-01-15")), "2020-01-15"),
                arguments(MOMENT, "DateTime('UTC')", micros("9999-01-01T00:00"), "2106-02-07 06:28:15"),
                arguments(
                        MOMENT,
                        "DateTime64(3, 'Europe/Berlin')",
                        micros("2024-03-31T02:30"),
                        "2024-03-31 03:30:00.000"),
                arguments(TEXT, "FixedString(2)", text("abc"), "ab"),
                arguments(TEXT, "Enum8('a' = 2, 'b' = 3)", text("c"), "a"),
                arguments(TEXT, "UInt8", text("300"), "255"),
                arguments(INT, "Decimal(3, 1)", 1000L, "99.9"),
                arguments(TEXT, "UUID", text("none"), "00000000-0000-0000-0000-000000000000"),
                arguments(new ColumnType.Array(INT), "Array(Int8)", Arrays.asList(1L, null, 300L), "[1,0,127]"));
    }

    @ParameterizedTest
    @MethodSource("unfit")
    void anUnfitValueIsRefusedOrCountedAndClamped(ColumnType source, String type, Object value, String nearest) {
        TableSchema schema = keyed(required("a", source));
        ReplicaTable table = holding(type);
        List<Row> rows = List.of(new Row(1L, value));
        List<UnfitValue> clamped = new ArrayList<>();

        assertThatThrownBy(() -> load(target(schema, table), 1, rows))
                .isInstanceOf(UnfitValue.class)
                .hasMessageContainingAll("Column a of app.t", type);
        assertThat(select("a", table)).isEmpty();
        load(new TargetTable(schema, table, DIALECT, clamped::add), 1, rows);

        assertThat(select("a", table)).containsExactly(nearest);
        assertThat(clamped).hasSize(1);
    }

    static Stream<Arguments> keysThatWouldMerge() {
        return Stream.of(
                arguments(TEXT, "Int32", text("7"), text("007")),
                arguments(TEXT, "Date32", text("2299-12-31"), text("infinity")),
                arguments(TEXT, "Date32", text("2020-01-01"), text("2020-01-01 00:00:00")),
                arguments(INT, "Float32", 16_777_216L, 16_777_217L),
                arguments(INT, "Int8", 127L, 300L),
                arguments(new ColumnType.Date(true), "Date32", Infinity.NEGATIVE, day("1900-01-01")));
    }

    @ParameterizedTest
    @MethodSource("keysThatWouldMerge")
    void aKeyIsNeverStoredAsAnother(ColumnType source, String type, Object kept, Object refused) {
        TableSchema plain = keyed(required("a", source));
        TableSchema schema = new TableSchema(plain.id(), plain.columns(), List.of("a"), List.of());
        TargetTable target = new TargetTable(schema, holding(type), DIALECT, clamped -> {});

        load(target, 1, List.of(new Row(1L, kept)));

        assertThatThrownBy(() -> load(target, 1, List.of(new Row(2L, refused)))).isInstanceOf(UnfitValue.class);
    }

    @Test
    void anInfinityIsAnEndOfItsColumnsRange() {
        TableSchema schema = keyed(required("a", new ColumnType.Date(true)), required("b", MOMENT));
        ReplicaTable table = create(schema);

        load(
                target(schema, table),
                1,
                List.of(
                        new Row(1L, Infinity.NEGATIVE, Infinity.NEGATIVE),
                        new Row(2L, Infinity.POSITIVE, Infinity.POSITIVE)));

        assertThat(select("a, b", table))
                .containsExactly("1900-01-01|0000-01-01 00:00:00.000000", "2299-12-31|9999-12-31 23:59:59.999999");
    }

    @ParameterizedTest
    @CsvSource({"HEX, 6100ff", "BASE64, YQD/"})
    void bytesCanBeStoredAsTextAndReadBack(Layout.BinaryForm form, String stored) {
        ClickHouseDialect dialect = CLIENT.dialect(SampleSchemas.layout(form, Layout.Overrides.NONE));
        TableSchema schema = keyed(required("a", new ColumnType.Bytes()));
        TargetTable target = new TargetTable(schema, create(schema), dialect, null);
        Row row = new Row(1L, new byte[] {'a', 0, -1});
        List<Row> found = new ArrayList<>();

        load(target, 1, List.of(row));
        new ReplicaRows(CLIENT, dialect).find(target, schema.names(), ReplicaRows.Filter.ALL, found::add);

        assertThat(select("a", target.table())).containsExactly(stored);
        assertThat(found).containsExactly(row);
    }

    @Test
    void aSweepRetiresOnlyTheOlderRowsInItsScope() {
        TableSchema schema = keyed(optional("a", TEXT));
        TargetTable target = target(schema, create(schema));
        load(
                target,
                5,
                List.of(new Row(1L, null), new Row(2L, text("it's")), new Row(3L, text("IT'S")), new Row(4L, null)));
        load(target, 6, List.of(new Row(4L, null)));

        ROWS.sweep(
                target,
                ROWS.matching(target, List.of("a"), List.of(new Row((Object) null), new Row((Object) text("it's")))),
                6);

        assertThat(select("id", target.table())).containsExactly("3", "4");
    }

    @ParameterizedTest
    @CsvSource({"'DateTime64(6)'", "String"})
    void aDroppedRangeTakesItsLowerBoundAndLeavesItsUpper(String type) {
        TargetTable target = target(keyed(optional("a", MOMENT)), holding("Nullable(" + type + ")"));
        List<Long> moments = Arrays.asList(
                null,
                micros("2019-12-31T23:59:59.999999"),
                micros("2020-01-01T00:00"),
                micros("2020-01-01T00:00:10.099"),
                micros("2020-01-01T00:00:10.1"));
        load(
                target,
                1,
                IntStream.range(0, 5)
                        .mapToObj(i -> new Row((long) i, moments.get(i)))
                        .toList());

        ROWS.deleteRange(
                        target,
                        new SchemaChange.DeleteRange(SOURCE, "a", moments.get(2), moments.get(4)),
                        2,
                        Instant.EPOCH)
                .forEach(step -> step.run(CLIENT));
        assertThat(select("id", target.table())).containsExactly("0", "1", "4");

        ROWS.deleteRange(target, new SchemaChange.DeleteRange(SOURCE, "a", null, moments.get(1)), 3, Instant.EPOCH)
                .forEach(step -> step.run(CLIENT));
        assertThat(select("id", target.table())).containsExactly("1", "4");
    }

    @Test
    void aRetiredKeylessRowStaysRetiredThroughAReplayOfItsInsert() {
        TableSchema schema = keyless(optional("a", INT), required("b", TEXT));
        TargetTable target = target(schema, create(schema));
        KeylessRows keyless = new KeylessRows(CLIENT, ROWS);
        Row row = new Row(null, text("same"));
        RowId delete = new RowId(-1, -7);
        load(target, 1, List.of(row, row));

        RowId match = keyless.findIdentical(target, target.schema().names(), List.of(row), ReplicaRows.Filter.ALL)
                .get(0)
                .orElseThrow();
        ROWS.load(target, sink -> sink.accept(row, RowMetadata.retirement(1, match, delete)));
        load(target, 2, List.of(row, row));

        assertThat(select("b", target.table())).containsExactly("same");
        assertThat(keyless.retired(
                        target,
                        List.of(delete, delete.plus(1), delete),
                        List.of(row, row, new Row(null, text("other")))))
                .containsExactly(Optional.of(match), Optional.empty(), Optional.empty());
        assertThat(keyless.findIdentical(target, target.schema().names(), List.of(row, row), ReplicaRows.Filter.ALL))
                .containsExactly(Optional.of(new RowId(0, 1 - match.low())), Optional.empty());
    }

    private static ReplicaTable holding(String type) {
        return create("(id Int32, a " + type + ", v UInt64, d UInt8) ENGINE = ReplacingMergeTree(v, d) ORDER BY id");
    }
}
