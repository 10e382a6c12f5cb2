package io.lockstep.writer.plan;

import static io.lockstep.writer.SampleSchemas.INT;
import static io.lockstep.writer.SampleSchemas.LAYOUT;
import static io.lockstep.writer.SampleSchemas.SOURCE;
import static io.lockstep.writer.SampleSchemas.required;
import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.model.ColumnOrigin.Kept;
import io.lockstep.model.TableSchema;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.type.ClickHouseDialect;
import io.lockstep.writer.type.ReplicaColumn;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A table is spread over the shards by its source's key, however it came about. */
class ShardedPlannerTest extends PlannerFixture {
    private final Planner sharded = new Planner(new ClickHouseDialect(ZoneOffset.UTC, true, true, true, LAYOUT));

    @Test
    void aTableThatIsSpreadByAnEarlierKeyIsRebuilt() {
        TableSchema earlier = new TableSchema(SOURCE, SCHEMA.columns(), List.of("id", "a"), List.of());
        assertThat(sharded.check(SCHEMA, sharded.design(SOURCE, earlier), null))
                .isInstanceOfSatisfying(Plan.Rebuild.class, rebuild -> assertThat(
                                rebuild.design().sharding())
                        .isEqualTo(sharded.design(SOURCE, SCHEMA).sharding()));
    }

    @ParameterizedTest
    @ValueSource(strings = {"k", "a, b", "`)", "ifNull(", "_block_number"})
    void oneThatIsSpreadByItsKeyStays(String key) {
        TableSchema schema = new TableSchema(SOURCE, List.of(required(key, INT)), List.of(key), List.of());
        assertThat(summary(sharded.check(schema, sharded.design(SOURCE, schema), null)))
                .isEmpty();
    }

    @Test
    void theHeirOfATableOnOneServerIsSpread() {
        ReplicaTable dropped = with(new ReplicaColumn("mine", "String"));
        assertThat(sharded.inheritedDesign(SCHEMA, change(SCHEMA, new Kept("a")), dropped)
                        .map(ReplicaTable::sharding))
                .isEqualTo(Optional.ofNullable(sharded.design(SOURCE, SCHEMA).sharding()));
    }
}
