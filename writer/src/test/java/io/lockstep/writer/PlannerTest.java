package io.lockstep.writer;

import static io.lockstep.writer.Shapes.ID;
import static io.lockstep.writer.Shapes.INT;
import static io.lockstep.writer.Shapes.LAYOUT;
import static io.lockstep.writer.Shapes.LONG;
import static io.lockstep.writer.Shapes.SOURCE;
import static io.lockstep.writer.Shapes.TEXT;
import static io.lockstep.writer.Shapes.keyed;
import static io.lockstep.writer.Shapes.keyless;
import static io.lockstep.writer.Shapes.optional;
import static io.lockstep.writer.Shapes.required;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockstep.config.Layout;
import io.lockstep.model.Column;
import io.lockstep.model.ColumnOrigin;
import io.lockstep.model.ColumnOrigin.Computed;
import io.lockstep.model.ColumnOrigin.Converted;
import io.lockstep.model.ColumnOrigin.Filled;
import io.lockstep.model.ColumnOrigin.Kept;
import io.lockstep.model.ColumnType;
import io.lockstep.model.Problem;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.TableShape;
import io.lockstep.model.Verbatim;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which plan each situation gets. That ClickHouse runs the plans as meant is for the property tests. */
class PlannerTest {
    private static final TableShape SHAPE = keyed(required("a", INT));
    private static final ColumnType DATE = new ColumnType.Date(false);
    private static final ColumnType BYTES = new ColumnType.Bytes();

    private Planner planner = planner(LAYOUT);
    private final ReplicaTable table = planner.design(SOURCE, SHAPE);

    @Test
    void aColumnWithAConstantIsAddedWithoutACopy() {
        assertThat(alter(table, keyed(required("b", INT), required("a", INT)), new Filled(5L), new Kept("a")))
                .isEqualTo("ADD COLUMN IF NOT EXISTS b Int32 DEFAULT '5' AFTER id");
        assertThat(alter(table, keyed(required("a", INT), optional("b", TEXT)), new Kept("a"), new Filled(null)))
                .isEqualTo("ADD COLUMN IF NOT EXISTS b Nullable(String) AFTER a");
    }

    @Test
    void valuesThatOnlyTheSourceKnowsAreCopied() {
        for (ColumnOrigin origin : List.of(new Computed(), new Filled(null), new Filled(Values.day("1000-01-01")))) {
            assertThat(alter(table, keyed(required("a", INT), required("b", DATE)), new Kept("a"), origin))
                    .isEqualTo("ADD COLUMN IF NOT EXISTS b Date32 AFTER a; refill");
        }
        assertThat(alter(table, SHAPE, new Converted("a"))).isEqualTo("refill");
    }

    @Test
    void droppingRenamingAndWideningNeedNoCopy() {
        assertThat(alter(table, keyed())).isEqualTo("DROP COLUMN IF EXISTS a");
        assertThat(alter(table, keyed(optional("b", LONG)), new Kept("a")))
                .isEqualTo("RENAME COLUMN IF EXISTS a TO b; MODIFY COLUMN b Nullable(Int64)");
    }

    @Test
    void swappedNamesGoThroughAThirdAndColumnsFollowTheSourcesOrder() {
        TableShape two = keyed(required("a", INT), required("b", INT));

        assertThat(told(planner.alter(two, change(two, new Kept("b"), new Kept("a")), planner.design(SOURCE, two))))
                .isEqualTo("RENAME COLUMN IF EXISTS b TO _lockstep_renaming_0; RENAME COLUMN IF EXISTS a TO b; "
                        + "RENAME COLUMN IF EXISTS _lockstep_renaming_0 TO a; MODIFY COLUMN b Int32 AFTER a");
    }

    @Test
    void aColumnThatIsWideEnoughAlreadyStays() {
        assertThat(alter(typed("Nullable(Int128)"), keyed(required("a", LONG)), new Kept("a")))
                .isEmpty();
        assertThat(alter(typed("String"), SHAPE, new Kept("a"))).isEmpty();
        assertThat(alter(typed("Nullable(Int32)"), SHAPE, new Converted("a"))).isEqualTo("refill");
    }

    @Test
    void aTypeThatClickHouseWouldConvertDifferentlyIsRebuilt() {
        assertThat(alter(table, keyed(required("a", TEXT)), new Converted("a")))
                .isEqualTo("rebuild id Int32, a String ORDER BY id");
        assertThat(alter(typed("Int128"), keyed(required("a", LONG)), new Converted("a")))
                .startsWith("rebuild");
        assertThat(alter(typed("String"), keyed(required("a", LONG)), new Kept("a")))
                .startsWith("rebuild");
    }

    @Test
    void textThatBecomesBytesIsRebuiltOnlyWhereBytesAreSpelledOut() {
        TableShape text = keyed(required("a", TEXT));
        SchemaChange.Alter change = change(keyed(required("a", BYTES)), new Kept("a"));
        assertThat(told(planner.alter(text, change, typed("String")))).isEmpty();

        planner = planner(Shapes.layout(Layout.BinaryForm.HEX, Layout.Overrides.NONE));

        assertThat(told(planner.alter(text, change, typed("String")))).startsWith("rebuild");
        assertThat(told(planner.alter(text, change(text, new Kept("a")), typed("String"))))
                .isEmpty();
    }

    @Test
    void aChangeToTheKeyIsRebuilt() {
        assertThat(alter(table, new TableShape(SOURCE, SHAPE.columns(), List.of("a"), List.of()), new Kept("a")))
                .endsWith("ORDER BY a");
        assertThat(alter(table, keyless(ID, required("a", INT)), new Kept("a"))).endsWith("ORDER BY _row_id");
        TableShape renamed =
                new TableShape(SOURCE, List.of(required("k", INT), required("a", INT)), List.of("k"), List.of());
        assertThat(alter(table, renamed, new Kept("a"))).isEqualTo("rebuild k Int32, a Int32 ORDER BY k");
    }

    @Test
    void theUsersSortingAndPartitionKeysLastAsLongAsTheirColumns() {
        ReplicaTable theirs = engine(table, List.of("a", "id"), "intDiv(a, 10)", "");

        assertThat(alter(theirs, keyed(required("b", LONG)), new Kept("a")))
                .isEqualTo("rebuild id Int32, b Int64 ORDER BY b, id PARTITION BY intDiv(b, 10)");
        assertThat(alter(theirs, keyed(required("a", TEXT)), new Converted("a")))
                .isEqualTo("rebuild id Int32, a String ORDER BY a, id");
        assertThat(alter(theirs, keyed())).isEqualTo("rebuild id Int32 ORDER BY id");
    }

    @Test
    void aDropThatTheUsersOwnObjectBlocksHaltsAndNamesIt() {
        ReplicaTable indexed =
                new ReplicaTable(SOURCE, "", table.columns(), List.of("INDEX fast a TYPE minmax"), table.engine(), "");

        assertThatThrownBy(() -> alter(indexed, keyed()))
                .isInstanceOf(Problem.Halt.class)
                .hasMessageContaining("INDEX fast");
        assertThatThrownBy(() -> alter(with(new ReplicaColumn("twice", "Int64", "ALIAS", "a * 2", "")), keyed()))
                .hasMessageContaining("column twice");
        assertThatThrownBy(() -> alter(engine(table, List.of("id"), "", "toDate(a)"), keyed()))
                .hasMessageContaining("the TTL");
    }

    @Test
    void aSourceColumnTakesItsNameFromAnyOther() {
        Plan plan = planner.alter(SHAPE, change(keyed(required("_version", INT)), new Kept("a")), table);

        assertThat(((Plan.Rebuild) plan).design().engine().version()).isEqualTo("__version");
    }

    @Test
    void aSourceColumnThatTakesTheNameOfTheUsersOwnIsRebuilt() {
        assertThat(alter(with(new ReplicaColumn("b", "String")), keyed(required("b", INT)), new Kept("a")))
                .isEqualTo("rebuild id Int32, b Int32 ORDER BY id");
    }

    @Test
    void aColumnThatWasWidenedForNullsStaysNullable() {
        assertThat(alter(typed("Nullable(Int32)"), keyed(required("a", LONG)), new Kept("a")))
                .isEqualTo("MODIFY COLUMN a Nullable(Int64)");
        assertThat(alter(typed("Nullable(Int32)"), keyed(required("a", LONG)), new Converted("a")))
                .isEqualTo("rebuild id Int32, a Int64 ORDER BY id");
    }

    @Test
    void aRebuildKeepsTheTypesAndKeysThatAreNotAtFault() {
        assertThat(told(planner.rebuild(SHAPE, engine(typed("Int128"), List.of("a", "id"), "", ""), "a resync")))
                .isEqualTo("rebuild id Int32, a Int128 ORDER BY a, id");
    }

    /** The next change of the same barrier is planned on it. */
    @Test
    void aPlanKnowsTheTableThatItLeaves() {
        TableShape after = new TableShape(
                SOURCE,
                List.of(required("first", INT), required("a", INT), required("b", INT), ID),
                List.of("id"),
                List.of());
        List<ColumnOrigin> origins = List.of(new Computed(), new Kept("a"), new Computed(), new Kept("id"));

        Plan.InPlace plan = (Plan.InPlace) planner.alter(SHAPE, new SchemaChange.Alter(after, origins), table);

        assertThat(plan.result().columns())
                .extracting(ReplicaColumn::name)
                .containsExactly("first", "a", "b", "id", "_version", "is_deleted");
    }

    @Test
    void aKeylessTableOutlivesTheColumnThatDisplacedItsRowId() {
        TableShape before = keyless(ID, required("_row_id", INT));

        Plan plan = planner.alter(before, change(keyless(ID)), planner.design(SOURCE, before));

        ReplicaTable result = plan instanceof Plan.InPlace inPlace ? inPlace.result() : ((Plan.Rebuild) plan).design();
        assertThat(told(planner.check(keyless(ID), result, null))).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            Int32           | true
            Nullable(Int64) | true
            String          | true
            Int16           | false
            UInt32          | false
            Float64         | false
            Map(Int8, Int8) | false
            """)
    void anAdoptedTypeStaysIfItHoldsEveryValue(String type, boolean stays) {
        assertThat(told(planner.check(SHAPE, typed(type), null)))
                .isEqualTo(stays ? "" : "rebuild id Int32, a Int32 ORDER BY id");
    }

    @Test
    void aColumnThatContradictsTheSourceIsCorrectedAndRefilled() {
        assertThat(told(planner.check(keyed(required("a", INT), required("b", INT)), table, null)))
                .isEqualTo("ADD COLUMN IF NOT EXISTS b Int32 AFTER a; refill");
        assertThat(told(planner.check(SHAPE, with(new ReplicaColumn("a", "Int32", "MATERIALIZED", "1", "")), null)))
                .isEqualTo("MODIFY COLUMN a Int32 DEFAULT defaultValueOfTypeName('Int32'); refill");
        assertThat(told(planner.check(keyed(optional("a", INT)), table, null)))
                .startsWith("rebuild id Int32, a Nullable(Int32)");
    }

    @Test
    void aLayoutThatWouldMergeOrNeverReplaceRowsIsRebuilt() {
        for (List<String> order :
                List.of(List.of("a"), List.of("abs(id)"), List.of("id", "_version"), List.of("id", "is_deleted"))) {
            Plan plan = planner.check(SHAPE, engine(table, order, "", ""), null);

            assertThat(told(plan)).startsWith("rebuild");
            assertThat(told(planner.check(SHAPE, ((Plan.Rebuild) plan).design(), null)))
                    .as("%s", order)
                    .isEmpty();
        }
        Plan partitioned = planner.check(SHAPE, engine(table, List.of("id"), "is_deleted", ""), null);
        assertThat(told(partitioned)).isEqualTo("rebuild id Int32, a Int32 ORDER BY id");
        assertThat(told(planner.check(SHAPE, with(new ReplicaColumn("_version", "UInt32")), null)))
                .startsWith("rebuild");
    }

    @Test
    void aTableThatWasChangedByHandIsRefilledUnlessNoValueCanHaveSuffered() {
        ReplicaTable.Imprint seen = table.imprint(Layout.BinaryForm.RAW);
        assertThat(told(planner.check(SHAPE, table, seen))).isEmpty();
        assertThat(told(planner.check(SHAPE, typed("Int64"), seen))).isEmpty();
        assertThat(told(planner.check(SHAPE, typed("String"), seen))).isEqualTo("refill");
        assertThat(told(planner.check(SHAPE, table, new ReplicaTable.Imprint("another", seen.types(), seen.binary()))))
                .isEqualTo("refill");

        ReplicaTable strings = typed("String");
        assertThat(told(planner.check(keyed(required("a", BYTES)), strings, strings.imprint(Layout.BinaryForm.HEX))))
                .isEqualTo("refill");
        assertThat(told(planner.check(keyed(required("a", BYTES)), strings, strings.imprint(Layout.BinaryForm.RAW))))
                .isEmpty();
        assertThat(told(planner.check(keyed(required("a", TEXT)), strings, strings.imprint(Layout.BinaryForm.HEX))))
                .isEmpty();
    }

    @Test
    void aColumnWidensNoFurtherThanItsValueNeeds() {
        assertThat(widen(required("a", DATE), "Date32", null)).isEqualTo("MODIFY COLUMN a Nullable(Date32)");
        assertThat(widen(required("a", DATE), "Nullable(Date32)", Values.day("1000-01-01")))
                .isEqualTo("MODIFY COLUMN a Nullable(DateTime64(0, 'UTC'))");
        assertThat(widen(required("a", new ColumnType.Int(8, true)), "Bool", 2L))
                .isEqualTo("MODIFY COLUMN a Int8");
        assertThat(widen(required("a", DATE), "Date32", new Verbatim("2020-00-15", null)))
                .isEqualTo("rebuild id Int32, a String ORDER BY id");
        assertThat(widen(required("a", new ColumnType.Date(true)), "Date32", Values.day("1000-01-01")))
                .startsWith("rebuild id Int32, a DateTime64(0, 'UTC')");
        assertThat(widen(ID, "Int32", null)).startsWith("rebuild id Nullable(Int32)");
    }

    @Test
    void anOverrideIsNeverOverruled() {
        override(new Layout.Overrides(
                name -> Optional.of("Int8").filter(type -> name.equals("a")),
                List.of(),
                "a",
                "a % 2",
                "index_granularity = 64"));
        ReplicaTable designed = planner.design(SOURCE, SHAPE);

        assertThat(told(new Plan.Rebuild(designed, "", Map.of())))
                .isEqualTo("rebuild id Int32, a Int8 ORDER BY a, id PARTITION BY a % 2");
        assertThat(designed.engine().settings())
                .containsExactly("non_replicated_deduplication_window = 1000", "index_granularity = 64");
        assertThat(told(planner.check(SHAPE, designed, null))).isEmpty();
        assertThat(told(planner.check(keyed(optional("a", INT)), designed, null)))
                .startsWith("rebuild id Int32, a Nullable(Int8)");
        assertThatThrownBy(() -> planner.check(SHAPE, table, null))
                .isInstanceOf(Problem.Halt.class)
                .hasMessageContaining("override asks for Int8");
        assertThatThrownBy(() -> widen(required("a", INT), "Int8", 300L))
                .isInstanceOf(Problem.Halt.class)
                .hasMessageContaining("on.unfit.value");
        assertThat(widen(required("a", INT), "Int8", null)).isEqualTo("MODIFY COLUMN a Nullable(Int8)");
    }

    @Test
    void anOverrideThatNoRebuildCanSatisfyHalts() {
        override(new Layout.Overrides(name -> Optional.empty(), List.of(), "id, _version", null, null));

        assertThatThrownBy(() -> planner.check(SHAPE, planner.design(SOURCE, SHAPE), null))
                .isInstanceOf(Problem.Halt.class)
                .hasMessageContaining("_version");
    }

    @Test
    void aNameWithADotIsNeverAlteredInPlace() {
        TableShape dotted = keyed(required("a.b", INT));
        ReplicaTable replica = planner.design(SOURCE, dotted);

        assertThat(alter(table, dotted, new Kept("a"))).startsWith("rebuild");
        assertThat(told(planner.alter(dotted, change(dotted, new Filled(1L)), replica)))
                .startsWith("rebuild");
        assertThat(told(planner.alter(dotted, change(keyed(required("a.b", LONG)), new Kept("a.b")), replica)))
                .isEqualTo("MODIFY COLUMN a.b Int64");
    }

    @Test
    void configuredAliasesAreAddedAndUpdatedButReplaceNoRealColumn() {
        override(new Layout.Overrides(
                name -> Optional.empty(),
                List.of(new Layout.Alias("a", "b", "Int64", "a * 2"), new Layout.Alias("a", "a", "Int8", "1")),
                null,
                null,
                null));

        assertThat(told(planner.aliases(SHAPE, table)))
                .isEqualTo("ADD COLUMN IF NOT EXISTS b Int64 ALIAS a * 2 AFTER is_deleted");
        assertThat(told(planner.aliases(SHAPE, with(new ReplicaColumn("b", "Int64", "ALIAS", "a", "")))))
                .isEqualTo("MODIFY COLUMN b Int64 ALIAS a * 2");
        assertThat(told(planner.aliases(SHAPE, with(new ReplicaColumn("b", "Int64")))))
                .isEmpty();
        assertThat(told(planner.aliases(SHAPE, planner.design(SOURCE, SHAPE)))).isEmpty();
    }

    private static Planner planner(Layout layout) {
        return new Planner(new Dialect(new Server(ZoneOffset.UTC, true), layout));
    }

    private void override(Layout.Overrides overrides) {
        planner = planner(Shapes.layout(Layout.BinaryForm.RAW, overrides));
    }

    /** The first column stays; {@code origins} are those of the others. */
    private static SchemaChange.Alter change(TableShape after, ColumnOrigin... origins) {
        return new SchemaChange.Alter(
                after,
                Stream.concat(Stream.of(new Kept("id")), Stream.of(origins)).toList());
    }

    private String alter(ReplicaTable replica, TableShape after, ColumnOrigin... origins) {
        return told(planner.alter(SHAPE, change(after, origins), replica));
    }

    private String widen(Column column, String type, Object value) {
        TableShape shape = column.equals(ID) ? SHAPE : keyed(column);
        return told(planner.widen(shape, typed(type), new Unfit(SOURCE, column, type, value)));
    }

    private ReplicaTable typed(String type) {
        return with(new ReplicaColumn("a", type));
    }

    private ReplicaTable with(ReplicaColumn column) {
        List<ReplicaColumn> columns = new ArrayList<>(table.columns());
        columns.replaceAll(old -> old.name().equals(column.name()) ? column : old);
        return table.with(
                Stream.concat(columns.stream(), Stream.of(column)).distinct().toList());
    }

    private static ReplicaTable engine(ReplicaTable base, List<String> orderBy, String partitionBy, String ttl) {
        return new ReplicaTable(
                SOURCE,
                "",
                base.columns(),
                List.of(),
                new ReplicaTable.Engine("_version", "is_deleted", orderBy, partitionBy, ttl, List.of()),
                "");
    }

    private static String told(Plan plan) {
        if (plan instanceof Plan.InPlace inPlace) {
            Stream<String> steps = inPlace.steps().stream()
                    .map(step -> step.sql().replace("`", "").replace("ALTER TABLE app.t ", ""));
            return Stream.concat(steps, inPlace.refills().stream().map(reason -> "refill"))
                    .collect(joining("; "));
        }
        ReplicaTable design = ((Plan.Rebuild) plan).design();
        String columns = design.columns().stream()
                .takeWhile(column -> !column.name().startsWith("_"))
                .map(ReplicaColumn::sql)
                .collect(joining(", "));
        String partition = design.engine().partitionBy();
        return ("rebuild " + columns + " ORDER BY "
                        + String.join(", ", design.engine().orderBy())
                        + (partition.isEmpty() ? "" : " PARTITION BY " + partition))
                .replace("`", "");
    }
}
