package io.lockstep.writer.plan;

import static io.lockstep.writer.WriterFixture.DIALECT;
import static io.lockstep.writer.WriterFixture.PLANNER;
import static io.lockstep.writer.WriterFixture.create;
import static io.lockstep.writer.WriterFixture.load;
import static io.lockstep.writer.WriterFixture.select;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.model.Column;
import io.lockstep.model.ColumnOrigin;
import io.lockstep.model.ColumnType;
import io.lockstep.model.Row;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.TableSchema;
import io.lockstep.writer.SampleSchemas;
import io.lockstep.writer.WriterFixture;
import io.lockstep.writer.sql.Sql;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.type.ColumnEncoder;
import io.lockstep.writer.type.ReplicaColumn;
import io.lockstep.writer.type.ReplicaType;
import io.lockstep.writer.type.SampleValues;
import io.lockstep.writer.type.TypeMapping;
import java.math.BigDecimal;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.statistics.Statistics;

/** Random ALTERs, planned and then run on a real ClickHouse. */
class AlterPropertiesTest {
    private static final List<String> NAMES = List.of(
            "a",
            "b",
            "A",
            "a b",
            "it's",
            "back`tick",
            "back\\slash",
            "x,(y",
            "naïve",
            "?",
            "TTL",
            "ORDER",
            "SETTINGS",
            "COMMENT",
            "null",
            "1st",
            "a.b",
            "_version",
            "is_deleted",
            "_row_id");
    private static final int ROWS = 6;

    /** {@code values} are the column's in the old rows. */
    record Field(Column column, ColumnOrigin origin, List<Object> values) {}

    record Change(List<Field> before, List<Field> after, boolean keyless) {
        TableSchema schema(List<Field> fields) {
            List<String> key = keyless
                    ? List.of()
                    : fields.stream()
                            .filter(field -> field.origin().equals(before.get(0).origin()))
                            .map(field -> field.column().name())
                            .toList();
            return new TableSchema(
                    SampleSchemas.SOURCE, fields.stream().map(Field::column).toList(), key, List.of());
        }
    }

    @Property(tries = 100, seed = "4")
    void aPlanLeavesWhatACopyWouldOrAsksForOne(@ForAll("changes") Change change) {
        TableSchema before = change.schema(change.before());
        TableSchema after = change.schema(change.after());
        ReplicaTable old = create(before);
        fill(before, old, change.before());

        Plan plan = PLANNER.alter(
                before,
                new SchemaChange.Alter(
                        after, change.after().stream().map(Field::origin).toList()),
                old);

        ReplicaTable table = plan instanceof Plan.InPlace inPlace
                ? WriterFixture.apply(inPlace)
                : create(((Plan.Rebuild) plan).design());
        assertThat(PLANNER.check(after, table, null)).isEqualTo(new Plan.InPlace(List.of(), table, List.of()));
        assertThat(table.columns().subList(0, after.columns().size()))
                .extracting(ReplicaColumn::name)
                .isEqualTo(after.names());
        assertThat(table.columns()).hasSize(after.columns().size() + (after.keyless() ? 4 : 2));
        boolean needsNoCopy = plan instanceof Plan.InPlace inPlace
                && inPlace.backfillReasons().isEmpty();
        if (needsNoCopy) {
            ReplicaTable copy = create(table);
            fill(after, copy, change.after());
            String all = after.names().stream()
                    .map(name -> "hex(toString(" + Sql.quote(name) + "))")
                    .collect(joining(", "));
            assertThat(select(all, table)).hasSize(ROWS).isEqualTo(select(all, copy));
        }
        Statistics.label("needs no copy").collect(needsNoCopy).coverage(share -> {
            share.check(true).percentage(percent -> percent > 25);
            share.check(false).percentage(percent -> percent > 10);
        });
    }

    @Provide
    Arbitrary<Change> changes() {
        return Arbitraries.randomValue(random -> {
            List<String> names = shuffled(NAMES, random);
            List<Field> before = new ArrayList<>();
            before.add(new Field(
                    SampleSchemas.required(names.get(0), SampleSchemas.INT),
                    new ColumnOrigin.Kept(names.get(0)),
                    IntStream.range(0, ROWS).<Object>mapToObj(Long::valueOf).toList()));
            names.subList(1, 5).forEach(name -> before.add(anyField(name, random)));

            // Names come from a small pool, so that they are swapped, rotated and taken over.
            List<String> newNames = new ArrayList<>(names.subList(0, 7));
            for (int swaps = random.nextInt(3); swaps > 0; swaps--) {
                Collections.swap(newNames, random.nextInt(12) == 0 ? 0 : 1 + random.nextInt(6), 1 + random.nextInt(6));
            }
            List<Field> after = new ArrayList<>();
            for (int i = 0; i < newNames.size(); i++) {
                int fate = random.nextInt(i == 0 ? 30 : 8);
                if (i < before.size() && (fate > 0 || i == 0)) {
                    after.add(kept(before.get(i), newNames.get(i), fate < 3, fate == 3 && i > 0, random));
                } else if (random.nextBoolean()) {
                    after.add(added(anyField(newNames.get(i), random), fate == 1));
                }
            }
            return new Change(before, random.nextInt(3) == 0 ? shuffled(after, random) : after, random.nextInt(4) == 0);
        });
    }

    private static Field anyField(String name, Random random) {
        ColumnType type = SampleValues.TYPES.get(random.nextInt(SampleValues.TYPES.size()));
        Column column = new Column(name, type, !(type instanceof ColumnType.Array) && random.nextBoolean());
        ColumnEncoder natural =
                ColumnEncoder.of(type, ReplicaType.parse(TypeMapping.defaultType(column, ZoneOffset.UTC)), DIALECT);
        Arbitrary<Object> values = SampleValues.any(type).injectNull(0.1).filter(natural::holds);
        return new Field(
                column,
                new ColumnOrigin.Kept(name),
                values.list().ofSize(ROWS).generator(100).next(random).value());
    }

    private static Field added(Field field, boolean computed) {
        Object constant = field.values().get(0);
        return computed
                ? new Field(field.column(), new ColumnOrigin.Computed(), field.values())
                : new Field(field.column(), new ColumnOrigin.Filled(constant), Collections.nCopies(ROWS, constant));
    }

    private static Field kept(Field old, String name, boolean widened, boolean madeNullable, Random random) {
        ColumnType type =
                widened ? wider(old.column().type(), random) : old.column().type();
        List<Object> values = new ArrayList<>(old.values());
        values.replaceAll(value -> value instanceof Float number && type.equals(new ColumnType.Real(64))
                ? (Object) number.doubleValue()
                : value instanceof BigDecimal number ? number.setScale(((ColumnType.Decimal) type).scale()) : value);
        boolean nullable = old.column().nullable() || (madeNullable && !(type instanceof ColumnType.Array));
        return new Field(new Column(name, type, nullable), old.origin(), values);
    }

    private static ColumnType wider(ColumnType type, Random random) {
        if (type instanceof ColumnType.Int integer && integer.bits() < 64) {
            return new ColumnType.Int(2 * integer.bits(), integer.signed() || random.nextBoolean());
        } else if (type instanceof ColumnType.Decimal decimal) {
            int more = random.nextInt(77 - decimal.precision());
            return new ColumnType.Decimal(decimal.precision() + more, decimal.scale() + random.nextInt(more + 1));
        } else if (type instanceof ColumnType.Timestamp timestamp) {
            return new ColumnType.Timestamp(6, timestamp.instant());
        }
        return type instanceof ColumnType.Real
                ? new ColumnType.Real(64)
                : type instanceof ColumnType.Label ? SampleSchemas.TEXT : type;
    }

    private static void fill(TableSchema schema, ReplicaTable table, List<Field> fields) {
        load(
                WriterFixture.target(schema, table),
                1,
                IntStream.range(0, ROWS)
                        .mapToObj(row -> new Row(fields.stream()
                                .map(field -> field.values().get(row))
                                .toArray()))
                        .toList());
    }

    private static <T> List<T> shuffled(List<T> items, Random random) {
        List<T> copy = new ArrayList<>(items);
        Collections.shuffle(copy, random);
        return copy;
    }
}
