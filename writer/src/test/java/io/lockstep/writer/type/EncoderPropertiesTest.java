package io.lockstep.writer.type;

import static io.lockstep.writer.SampleSchemas.keyed;
import static io.lockstep.writer.WriterFixture.DIALECT;
import static io.lockstep.writer.WriterFixture.PLANNER;
import static io.lockstep.writer.WriterFixture.create;
import static io.lockstep.writer.WriterFixture.load;
import static io.lockstep.writer.WriterFixture.select;
import static io.lockstep.writer.WriterFixture.target;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.model.Column;
import io.lockstep.model.ColumnType;
import io.lockstep.model.Infinity;
import io.lockstep.model.Row;
import io.lockstep.model.TableSchema;
import io.lockstep.writer.SampleSchemas;
import io.lockstep.writer.WriterFixture;
import io.lockstep.writer.insert.TargetTable;
import io.lockstep.writer.plan.Plan;
import io.lockstep.writer.rows.KeylessRows;
import io.lockstep.writer.rows.ReplicaRows;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.table.RowId;
import io.lockstep.writer.table.RowMetadata;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.PropertyDefaults;
import net.jqwik.api.Provide;

/** Every try takes values of every source type through a real ClickHouse. */
@PropertyDefaults(tries = 2, edgeCases = EdgeCasesMode.NONE)
class EncoderPropertiesTest {
    private static final List<String> WHOLE = List.of(
            "Bool",
            "Int8",
            "UInt8",
            "Int16",
            "UInt16",
            "Int32",
            "UInt32",
            "Int64",
            "UInt64",
            "Int128",
            "UInt256",
            "Nullable(Int64)");
    private static final List<String> REAL = List.of("Float32", "Float64");
    private static final List<String> DECIMAL =
            List.of("Decimal(9, 2)", "Decimal(10, 0)", "Decimal(18, 4)", "Decimal(38, 10)", "Decimal(76, 30)");
    private static final List<String> TEMPORAL = List.of(
            "Date",
            "Date32",
            "DateTime('UTC')",
            "DateTime",
            "DateTime64(0, 'UTC')",
            "DateTime64(3)",
            "DateTime64(6, 'UTC')",
            "DateTime64(9, 'UTC')",
            "DateTime64(6, 'Europe/Berlin')",
            "DateTime64(6, 'America/New_York')",
            "DateTime('Asia/Kolkata')");
    private static final List<String> TEXTUAL = List.of(
            "String",
            "LowCardinality(Nullable(String))",
            "FixedString(2)",
            "Enum8('ab' = -3, 'it\\'s' = 4, '1' = 5)",
            "Enum16('' = 1000)");
    private static final List<String> OTHER = List.of("UUID", "Array(Int64)", "Array(Nullable(String))");

    record Sample(ColumnType type, List<Object> values) {
        boolean nullable() {
            return !(type instanceof ColumnType.Array);
        }
    }

    @Example
    void theSamplesCoverEveryColumnType() {
        assertThat(SampleValues.TYPES)
                .<Class<?>>extracting(Object::getClass)
                .contains(ColumnType.class.getPermittedSubclasses());
    }

    @Property(seed = "1")
    void aValueArrivesExactlyOrIsReportedAsUnfit(@ForAll("ordinary") List<Sample> samples) {
        for (Sample sample : samples) {
            List<String> comparable = Stream.of(
                            List.of(TypeMapping.defaultType(sample.type(), ZoneOffset.UTC)),
                            related(sample.type()),
                            TEXTUAL)
                    .flatMap(List::stream)
                    .toList();
            // An override may pair any two types. Their bytes come first, where a wrong length would shift the rest.
            List<String> types = Stream.of(WHOLE, REAL, DECIMAL, TEMPORAL, OTHER, comparable)
                    .flatMap(List::stream)
                    .toList();
            TableSchema schema = keyed(IntStream.range(0, types.size())
                    .mapToObj(i -> new Column("c" + i, sample.type(), sample.nullable()))
                    .toArray(Column[]::new));
            ReplicaTable table = create(IntStream.range(0, types.size())
                    .mapToObj(i -> "c" + i + " " + types.get(i))
                    .collect(joining(
                            ", ",
                            "(id Int32, ",
                            ", v UInt64, d UInt8) ENGINE = ReplacingMergeTree(v, d) ORDER BY id")));
            Set<Row> unfit = new HashSet<>();
            load(
                    new TargetTable(
                            schema,
                            table,
                            DIALECT,
                            one -> unfit.add(new Row(one.column().name(), one.value()))),
                    1,
                    rows(sample, types.size()));

            int first = types.size() - comparable.size();
            List<StoredText> readings = comparable.stream()
                    .map(type -> new StoredText(sample.type(), ReplicaType.parse(type)))
                    .toList();
            List<String> stored = select(
                    IntStream.range(0, readings.size())
                            .mapToObj(i -> readings.get(i).sql("c" + (first + i)))
                            .collect(joining(", ")),
                    table);
            assertThat(stored).hasSameSizeAs(sample.values());
            for (int row = 0; row < stored.size(); row++) {
                Object value = sample.values().get(row);
                for (int i = 0; i < readings.size(); i++) {
                    if (unfit.contains(new Row("c" + (first + i), value))) {
                        assertThat(value == null || !mustFit(readings.get(i)))
                                .as("%s is unfit for %s", value, readings.get(i))
                                .isTrue();
                    } else {
                        assertThat(stored.get(row).split("\\|", -1)[i])
                                .as("%s", readings.get(i))
                                .isEqualTo(readings.get(i).of(value));
                    }
                }
            }
        }
    }

    @Property(seed = "2")
    void wideningMakesRoomForEveryValueAndKeepsTheRowsBeforeIt(@ForAll("any") List<Sample> samples) {
        for (Sample sample : samples) {
            // A NULL in a NOT NULL column is how a zero date arrives.
            TableSchema schema = keyed(new Column("c0", sample.type(), false));
            ReplicaTable table = create(schema);
            List<Row> rows = rows(sample, 1);
            int written = 0;
            for (int next = 0; next < rows.size(); next++) {
                try {
                    target(schema, table).encode(rows.get(next), RowMetadata.live(1), new RowBuffer());
                } catch (UnfitValue unfit) {
                    load(target(schema, table), 1, rows.subList(written, next));
                    Plan plan = PLANNER.widen(schema, table, unfit);
                    table = plan instanceof Plan.InPlace inPlace
                            ? WriterFixture.apply(inPlace)
                            : create(((Plan.Rebuild) plan).design());
                    written = plan instanceof Plan.InPlace ? next : 0;
                }
            }
            load(target(schema, table), 1, rows.subList(written, rows.size()));

            StoredText reading = new StoredText(
                    sample.type(), table.column("c0").orElseThrow().parsed());
            List<String> stored = select(reading.sql("c0"), table);
            assertThat(stored).hasSameSizeAs(rows);
            for (int row = 0; row < rows.size(); row++) {
                String expected = reading.of(sample.values().get(row));
                if (sample.values().get(row) instanceof Infinity infinity && expected.equals(infinity.name())) {
                    assertThat(stored.get(row))
                            .containsPattern(
                                    infinity == Infinity.POSITIVE ? "^(2299|9999)-12-31" : "^(1900|0000)-01-01");
                } else {
                    assertThat(stored.get(row)).as("%s", reading).isEqualTo(expected);
                }
            }
            assertThat(PLANNER.check(schema, table, null)).isEqualTo(new Plan.InPlace(List.of(), table, List.of()));
        }
    }

    @Property(seed = "3")
    void aKeylessRowIsFoundByItsValuesAndNoOtherRowIs(@ForAll("ordinary") List<Sample> samples) {
        for (Sample sample : samples) {
            TableSchema schema = SampleSchemas.keyless(new Column("c0", sample.type(), sample.nullable()));
            TargetTable target = target(schema, create(schema));
            List<Row> rows = sample.values().stream()
                    .map(value -> new Row(value))
                    .filter(row -> target.encode(new int[] {0}, row, new RowBuffer()))
                    .toList();
            load(target, 1, rows);

            List<RowId> matches = new KeylessRows(WriterFixture.CLIENT, WriterFixture.ROWS)
                    .findIdentical(target, target.schema().names(), rows, ReplicaRows.Filter.ALL).stream()
                            .flatMap(Optional::stream)
                            .toList();

            assertThat(matches)
                    .as("%s", sample.type())
                    .doesNotHaveDuplicates()
                    .extracting(id -> rows.get((int) id.low()))
                    .isEqualTo(rows);
        }
    }

    @Provide
    Arbitrary<List<Sample>> ordinary() {
        return samples(SampleValues::ordinary);
    }

    @Provide
    Arbitrary<List<Sample>> any() {
        return samples(type -> type instanceof ColumnType.Array ? SampleValues.ordinary(type) : SampleValues.any(type));
    }

    private static Arbitrary<List<Sample>> samples(Function<ColumnType, Arbitrary<Object>> values) {
        return Combinators.combine(SampleValues.TYPES.stream()
                        .map(type -> values.apply(type)
                                .injectNull(type instanceof ColumnType.Array ? 0 : 0.05)
                                .list()
                                .ofSize(100)
                                .map(list -> new Sample(type, list)))
                        .toList())
                .as(ArrayList::new);
    }

    private static List<Row> rows(Sample sample, int columns) {
        return IntStream.range(0, sample.values().size())
                .mapToObj(row -> {
                    Object[] values = new Object[1 + columns];
                    Arrays.fill(values, sample.values().get(row));
                    values[0] = (long) row;
                    return new Row(values);
                })
                .toList();
    }

    private static List<String> related(ColumnType type) {
        if (type instanceof ColumnType.Int || type instanceof ColumnType.Bool) {
            return WHOLE;
        } else if (type instanceof ColumnType.Date || type instanceof ColumnType.Timestamp) {
            return TEMPORAL;
        } else if (type instanceof ColumnType.Array array) {
            return related(array.element()).stream()
                    .map(element -> "Array(" + element + ")")
                    .toList();
        }
        return type instanceof ColumnType.Real ? REAL : type instanceof ColumnType.Decimal ? DECIMAL : List.of();
    }

    /** Three adopted types hold only most values: Date32, Bool for a TINYINT, and a zone that skips an hour. */
    private static boolean mustFit(StoredText reading) {
        String replica = reading.replica().toString();
        return TypeMapping.holds(reading.replica(), new Column("", reading.source(), false))
                && Stream.of("DateType", "Bool", "/").noneMatch(replica::contains);
    }
}
