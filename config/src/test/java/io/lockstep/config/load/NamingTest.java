package io.lockstep.config.load;

import static io.lockstep.config.load.SampleConfigs.ALTINITY;
import static io.lockstep.config.load.SampleConfigs.mysql;
import static io.lockstep.config.load.SampleConfigs.postgres;
import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.config.Config;
import io.lockstep.config.Layout;
import io.lockstep.config.Naming;
import io.lockstep.model.TableId;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class NamingTest {
    private static String replica(Config config, String namespace) {
        return config.settings().naming().replicaOf(new TableId(namespace, "t")).toString();
    }

    private static Layout.Overrides overrides(Config config, String namespace, String table) {
        return config.settings().layout().overrides().apply(new TableId(namespace, table));
    }

    @Test
    void mysqlKeepsItsNamesButForTheMap() {
        Config config = mysql("clickhouse.database.override.map=a : x, b:y", "clickhouse.common.database.prefix=dev_");
        assertThat(replica(mysql(), "a")).isEqualTo("a.t");
        assertThat(replica(config, "a")).isEqualTo("dev_x.t");
        assertThat(replica(config, "c")).isEqualTo("dev_c.t");
    }

    @Test
    void onlyANameThatClickHouseCannotHoldIsShortened() {
        Naming naming = mysql().settings().naming();
        TableId longest = new TableId("app", "я".repeat(35));

        assertThat(naming.replicaOf(longest)).isEqualTo(longest);
        assertThat(naming.replicaOf(new TableId("app", "я".repeat(35) + "a")).toString())
                .matches("app.я{33}_\\p{XDigit}{8}");
        assertThat(naming.replicaOf(new TableId("я".repeat(40), "t")).toString())
                .matches("я{15}_\\p{XDigit}{8}.t");
    }

    @Test
    void postgresKeepsSchemasApartUnlessAltinityMergedThem() {
        assertThat(replica(postgres(), "public")).isEqualTo("app.t");
        assertThat(replica(postgres(), "s")).isEqualTo("app.s_t");
        assertThat(replica(postgres(ALTINITY), "s")).isEqualTo("app.t");
    }

    @Test
    void schemaTemplates() {
        String template = "clickhouse.common.schema.template=__{{ schema }}__";
        String suffix = "clickhouse.database.schema.suffix=true";
        String prefix = "clickhouse.table.schema.prefix=true";
        assertThat(replica(postgres(template, suffix, prefix, "clickhouse.common.database.prefix=dev_"), "public"))
                .isEqualTo("dev_app__public__.__public__t");
        assertThat(replica(postgres(template, suffix), "s$1")).isEqualTo("app__s$1__.t");
        assertThat(replica(postgres(prefix), "s")).isEqualTo("app.__s__t");
    }

    @Test
    void historyTablesShareADatabase() {
        assertThat(replica(mysql("replication.history.enable=true"), "a")).isEqualTo("binlog_history.t");
        assertThat(replica(postgres("replication.history.enable=true"), "s")).isEqualTo("binlog_history.s_t");
    }

    @Test
    void theMostSpecificTypeWins() {
        Config config = mysql(
                "column_type_override.direct.*.*.c=Any",
                "column_type_override.direct.a.t.c=Exact",
                "column_type_override.direct.a.t.*_at=Time",
                "default_column_datatype_mapping.c=Never",
                "default_column_datatype_mapping.d=Usual");
        assertThat(Stream.of("C", "made_at", "d", "e")
                        .map(overrides(config, "a", "t").types()))
                .containsExactly(Optional.of("Exact"), Optional.of("Time"), Optional.of("Usual"), Optional.empty());
        assertThat(overrides(config, "b", "t").types().apply("c")).contains("Any");
    }

    @Test
    void postgresOverridesNameTheSchemaOrTheDatabaseOrBoth() {
        Config config = postgres(
                "column_type_override.direct.app.s.t.a=A",
                "column_type_override.direct.s.t.b=B",
                "column_type_override.direct.app.t.c=C",
                "column_type_override.direct.other.s.t.d=D");
        assertThat(Stream.of("a", "b", "c", "d")
                        .map(overrides(config, "s", "t").types())
                        .flatMap(Optional::stream))
                .containsExactly("A", "B", "C");
        assertThat(overrides(config, "public", "t").types().apply("a")).isEmpty();
    }

    @Test
    void aliasesAndClauses() {
        Config config = postgres(
                "column_type_override.alias.public.t.n=Float64|toFloat64(n || '0')",
                "databases.app.tables.t.primary_key=(k, id)",
                "databases.app.tables.t.partition_by=toYYYYMM(d)",
                "databases.app.tables.s.t.settings=index_granularity=1");
        Layout.Overrides own = overrides(config, "public", "t");
        assertThat(own)
                .isEqualTo(new Layout.Overrides(
                        own.types(),
                        List.of(new Layout.Alias("n", "n_float64_", "Float64", "toFloat64(n || '0')")),
                        "(k, id)",
                        "toYYYYMM(d)",
                        null));
        Layout.Overrides other = overrides(config, "s", "t");
        assertThat(other).isEqualTo(new Layout.Overrides(other.types(), List.of(), null, null, "index_granularity=1"));
    }
}
