package io.lockstep.writer.table;

import static io.lockstep.writer.WriterFixture.CLIENT;
import static io.lockstep.writer.WriterFixture.create;
import static io.lockstep.writer.sql.Sql.literal;
import static io.lockstep.writer.sql.Sql.quote;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

/** Random definitions, as a real ClickHouse prints them. */
class SystemTablesParserTest {
    private static final List<String> NAMES = List.of(
            "TTL", "SETTINGS", "COMMENT", "CODEC", "DEFAULT", "ORDER", "KEY", "a b", "it's", "x,(y", "back`tick");

    @Property(tries = 60, seed = "1")
    void aDefinitionAgreesWithSystemColumnsAndCreatesTheSameTable(@ForAll long seed) {
        Random random = new Random(seed);
        List<String> names = new ArrayList<>(NAMES);
        Collections.shuffle(names, random);
        String key = quote(names.get(0));
        String time = quote(names.get(1));
        StringBuilder sql = new StringBuilder("(" + key + " Int32, " + time + " DateTime, v UInt64");
        for (String name : names.subList(2, 6)) {
            sql.append(", " + quote(name) + " "
                            + any(random, "Float64", "Nullable(Decimal(9, 2))", "Enum8('a, ) TTL' = 1)"))
                    .append(any(
                            random,
                            "",
                            " DEFAULT " + key,
                            " DEFAULT 1.",
                            " MATERIALIZED 1 + " + key,
                            " EPHEMERAL 1",
                            " EPHEMERAL"))
                    .append(any(random, "", " COMMENT " + literal(name + " CODEC(")));
            sql.append(
                    sql.indexOf("EPHEMERAL") < 0
                            ? any(random, "", " CODEC(ZSTD(2))", " TTL " + time + " + toIntervalDay(1)")
                            : "");
        }
        String ttl = any(random, "", time, time + " + toIntervalDay(1)", time + " WHERE " + key);
        sql.append(any(random, "", ", INDEX i " + key + " TYPE minmax GRANULARITY 2"))
                .append(") ENGINE = ReplacingMergeTree(v)" + any(random, "", " PARTITION BY " + key))
                .append(" ORDER BY " + any(random, key, "(" + key + ", " + time + ")", key + " + 1"))
                .append(ttl.isEmpty() ? "" : " TTL " + ttl)
                .append(" SETTINGS index_granularity = 64");

        ReplicaTable table = create(sql.toString());

        assertThat(table.columns())
                .as("%s", sql)
                .map(column -> List.of(column.name(), column.type(), column.kind(), column.comment()))
                .isEqualTo(systemColumns("name, type, default_kind, comment", table));
        List<List<String>> expressions = systemColumns("default_expression", table);
        for (int i = 0; i < expressions.size(); i++) {
            // One that is EPHEMERAL without an expression has its type's default there.
            assertThat(table.columns().get(i).expression())
                    .isEqualTo(expressions.get(i).get(0).replaceFirst("^defaultValueOfTypeName.*", ""));
        }
        assertThat(table.engine().version()).isEqualTo("v");
        assertThat(table.engine().ttl().replace("`", ""))
                .isEqualTo(ttl.replace("\\`", "\\").replace("`", ""));
        assertThat(table.engine().settings()).containsExactly("index_granularity = 64");
        assertThat(create(table))
                .usingRecursiveComparison()
                .ignoringFields("name", "uuid")
                .isEqualTo(table);
    }

    private static List<List<String>> systemColumns(String fields, ReplicaTable table) {
        return CLIENT.rows("SELECT " + fields + " FROM system.columns WHERE database = 'replica' AND table = "
                + literal(table.name().name()) + " ORDER BY position");
    }

    private static String any(Random random, String... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
