package io.lockstep.writer.plan;

import static io.lockstep.writer.SampleSchemas.ID;
import static io.lockstep.writer.SampleSchemas.INT;
import static io.lockstep.writer.SampleSchemas.LONG;
import static io.lockstep.writer.SampleSchemas.SOURCE;
import static io.lockstep.writer.SampleSchemas.TEXT;
import static io.lockstep.writer.SampleSchemas.keyed;
import static io.lockstep.writer.SampleSchemas.optional;
import static io.lockstep.writer.SampleSchemas.required;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lockstep.config.Layout;
import io.lockstep.model.Column;
import io.lockstep.model.ColumnOrigin.Filled;
import io.lockstep.model.ColumnOrigin.Kept;
import io.lockstep.model.ColumnType;
import io.lockstep.model.Problem;
import io.lockstep.model.TableSchema;
import io.lockstep.model.Verbatim;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.type.ReplicaColumn;
import io.lockstep.writer.type.SampleValues;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which plan a table gets that contradicts its source, a value or an override. */
class PlannerCheckTest extends PlannerFixture {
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
        assertThat(summary(planner.check(SCHEMA, typed(type), null)))
                .isEqualTo(stays ? "" : "rebuild id Int32, a Int32 ORDER BY id");
    }

    @Test
    void aColumnThatContradictsTheSourceIsCorrectedAndBackfilled() {
        assertThat(summary(planner.check(keyed(required("a", INT), required("b", INT)), table, null)))
                .isEqualTo(
                        "ADD COLUMN IF NOT EXISTS b Int32 DEFAULT defaultValueOfTypeName('Int32') AFTER a; backfill");
        assertThat(summary(planner.check(SCHEMA, with(new ReplicaColumn("a", "Int32", "MATERIALIZED", "1", "")), null)))
                .isEqualTo("MODIFY COLUMN a Int32 DEFAULT defaultValueOfTypeName('Int32'); backfill");
        assertThat(summary(planner.check(keyed(optional("a", INT)), table, null)))
                .startsWith("rebuild id Int32, a Nullable(Int32)");
    }

    @Test
    void aLayoutThatWouldMergeOrNeverReplaceRowsIsRebuilt() {
        for (List<String> order :
                List.of(List.of("a"), List.of("abs(id)"), List.of("id", "_version"), List.of("id", "is_deleted"))) {
            Plan plan = planner.check(SCHEMA, engine(table, order, "", ""), null);

            assertThat(summary(plan)).startsWith("rebuild");
            assertThat(summary(planner.check(SCHEMA, ((Plan.Rebuild) plan).design(), null)))
                    .as("%s", order)
                    .isEmpty();
        }
        Plan partitioned = planner.check(SCHEMA, engine(table, List.of("id"), "is_deleted", ""), null);
        assertThat(summary(partitioned)).isEqualTo("rebuild id Int32, a Int32 ORDER BY id");
        assertThat(summary(planner.check(SCHEMA, with(new ReplicaColumn("_version", "UInt32")), null)))
                .startsWith("rebuild");
    }

    @Test
    void aTableThatWasChangedByHandIsBackfilledUnlessNoValueCanHaveSuffered() {
        ReplicaTable.Fingerprint seen = table.fingerprint(Layout.BinaryForm.RAW);
        assertThat(summary(planner.check(SCHEMA, table, seen))).isEmpty();
        assertThat(summary(planner.check(SCHEMA, typed("Int64"), seen))).isEmpty();
        assertThat(summary(planner.check(SCHEMA, typed("String"), seen))).isEqualTo("backfill");
        assertThat(summary(planner.check(
                        SCHEMA, table, new ReplicaTable.Fingerprint("another", seen.types(), seen.binary()))))
                .isEqualTo("backfill");

        ReplicaTable strings = typed("String");
        assertThat(summary(planner.check(
                        keyed(required("a", BYTES)), strings, strings.fingerprint(Layout.BinaryForm.HEX))))
                .isEqualTo("backfill");
        assertThat(summary(planner.check(
                        keyed(required("a", BYTES)), strings, strings.fingerprint(Layout.BinaryForm.RAW))))
                .isEmpty();
        assertThat(summary(
                        planner.check(keyed(required("a", TEXT)), strings, strings.fingerprint(Layout.BinaryForm.HEX))))
                .isEmpty();
    }

    @Test
    void aColumnWidensNoFurtherThanItsValueNeeds() {
        assertThat(widen(required("a", DATE), "Date32", null)).isEqualTo("MODIFY COLUMN a Nullable(Date32)");
        assertThat(widen(required("a", DATE), "Nullable(Date32)", SampleValues.day("1000-01-01")))
                .isEqualTo("MODIFY COLUMN a Nullable(DateTime64(0, 'UTC'))");
        assertThat(widen(required("a", new ColumnType.Int(8, true)), "Bool", 2L))
                .isEqualTo("MODIFY COLUMN a Int8");
        assertThat(widen(required("a", DATE), "Date32", new Verbatim("2020-00-15", null)))
                .isEqualTo("rebuild id Int32, a String ORDER BY id");
        assertThat(widen(required("a", new ColumnType.Date(true)), "Date32", SampleValues.day("1000-01-01")))
                .startsWith("rebuild id Int32, a DateTime64(0, 'UTC')");
        assertThat(widen(ID, "Int32", null)).startsWith("rebuild id Nullable(Int32)");
    }

    @Test
    void onlyATableOfManyColumnsKeepsLargePartsCompact() {
        Column[] many =
                IntStream.range(0, 100).mapToObj(i -> required("c" + i, INT)).toArray(Column[]::new);

        assertThat(planner.design(SOURCE, keyed(many)).engine().settings())
                .contains("min_bytes_for_wide_part = 268435456");
        assertThat(planner.design(SOURCE, SCHEMA).engine().settings())
                .noneMatch(setting -> setting.contains("wide_part"));
    }

    @Test
    void anOverrideIsNeverOverruled() {
        override(new Layout.Overrides(
                name -> Optional.of("Int8").filter(type -> name.equals("a")),
                List.of(),
                "a",
                "a % 2",
                "index_granularity = 64"));
        ReplicaTable designed = planner.design(SOURCE, SCHEMA);

        assertThat(summary(new Plan.Rebuild(designed, "", Map.of())))
                .isEqualTo("rebuild id Int32, a Int8 ORDER BY a, id PARTITION BY a % 2");
        assertThat(designed.engine().settings())
                .containsExactly("non_replicated_deduplication_window = 1000", "index_granularity = 64");
        assertThat(summary(planner.check(SCHEMA, designed, null))).isEmpty();
        assertThat(summary(planner.check(keyed(optional("a", INT)), designed, null)))
                .startsWith("rebuild id Int32, a Nullable(Int8)");
        assertThatThrownBy(() -> planner.check(SCHEMA, table, null))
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

        assertThatThrownBy(() -> planner.check(SCHEMA, planner.design(SOURCE, SCHEMA), null))
                .isInstanceOf(Problem.Halt.class)
                .hasMessageContaining("_version");
    }

    @Test
    void aNameWithADotIsNeverAlteredInPlace() {
        TableSchema dotted = keyed(required("a.b", INT));
        ReplicaTable replica = planner.design(SOURCE, dotted);

        assertThat(alter(table, dotted, new Kept("a"))).startsWith("rebuild");
        assertThat(summary(planner.alter(dotted, change(dotted, new Filled(1L)), replica)))
                .startsWith("rebuild");
        assertThat(summary(planner.alter(dotted, change(keyed(required("a.b", LONG)), new Kept("a.b")), replica)))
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

        assertThat(summary(planner.aliases(SCHEMA, table)))
                .isEqualTo("ADD COLUMN IF NOT EXISTS b Int64 ALIAS a * 2 AFTER is_deleted");
        assertThat(summary(planner.aliases(SCHEMA, with(new ReplicaColumn("b", "Int64", "ALIAS", "a", "")))))
                .isEqualTo("MODIFY COLUMN b Int64 ALIAS a * 2");
        assertThat(summary(planner.aliases(SCHEMA, with(new ReplicaColumn("b", "Int64")))))
                .isEmpty();
        assertThat(summary(planner.aliases(SCHEMA, planner.design(SOURCE, SCHEMA))))
                .isEmpty();
    }
}
