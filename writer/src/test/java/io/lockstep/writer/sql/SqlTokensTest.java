package io.lockstep.writer.sql;

import static io.lockstep.writer.sql.Sql.literal;
import static io.lockstep.writer.sql.Sql.quote;
import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.model.TableId;
import io.lockstep.writer.table.ClickHouseDdl;
import java.util.List;
import java.util.Map;
import java.util.Set;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

class SqlTokensTest {
    @Property(seed = "1")
    void noTextIsLostEvenWhereItIsNotSql(@ForAll("texts") String text) {
        SqlTokens tokens = SqlTokens.of(text);

        assertThat(tokens.textFrom(0)).isEqualTo(text.strip());
    }

    @Property(seed = "2")
    void aListComesApartIntoItsItems(@ForAll("lists") List<String> items) {
        String list = String.join(", ", items);

        assertThat(SqlTokens.of(list).split(",")).isEqualTo(items);
        assertThat(SqlTokens.of("f(" + list + ") g(x)").arguments()).isEqualTo(items);
        assertThat(SqlTokens.keyParts("(" + list + ")")).isEqualTo(items);
        assertThat(SqlTokens.keyParts("tuple(" + list + ")")).isEqualTo(items);
    }

    @Property(seed = "3")
    void onlyAColumnIsFoundAndRenamed(@ForAll("texts") String name, @ForAll("texts") String other) {
        String expression = "a(%s, " + literal(name) + ") + 1.";
        String sql = expression.formatted(quote(name));

        assertThat(SqlTokens.names(sql)).containsExactly(name);
        assertThat(SqlTokens.rename(sql, Map.of(name, other))).isEqualTo(expression.formatted(quote(other)));
    }

    @Property(seed = "4")
    void aKeywordEndsAnExpressionOnlyAfterAnOperand(@ForAll("expressions") String expression) {
        SqlTokens tokens = SqlTokens.of(expression + " TTL x");

        assertThat(tokens.text(0, tokens.findKeyword(0, Set.of("TTL")))).isEqualTo(expression);
    }

    @Property(seed = "5")
    void aSavedStatementGivesBackItsTablesAndCluster(@ForAll("texts") String name, @ForAll("texts") String cluster) {
        TableId from = new TableId(name, cluster);
        TableId to = new TableId(cluster, name);
        String sql = new ClickHouseDdl(cluster).rename(from, to).sql();

        StatementHead head = StatementHead.of(sql).orElseThrow();

        assertThat(head.tables()).containsExactly(from, to);
        assertThat(head.onCluster()).isEqualTo(" ON CLUSTER " + quote(cluster));
        assertThat(head.sql(false)).isEqualTo(sql);
        assertThat(head.sql(true))
                .isEqualTo(new ClickHouseDdl(null).rename(from, to).sql());
    }

    @Example
    void onlyWhatRemovesOrRenamesNeedsAGuardAgainstLateInserts() {
        assertThat(List.of(
                        "DROP COLUMN `a`",
                        "RENAME COLUMN `a` TO `b`",
                        "DELETE WHERE 1",
                        "ADD COLUMN `DELETE` Int8",
                        "DROP CONSTRAINT c"))
                .map(action -> StatementHead.of("ALTER TABLE `d`.`t` " + action)
                        .orElseThrow()
                        .removesOrRenames())
                .containsExactly(true, true, true, false, false);
        assertThat(StatementHead.of("CREATE DATABASE `d`")).isEmpty();
    }

    @Provide
    Arbitrary<String> texts() {
        return Arbitraries.strings().withChars("aZ_1. \n,=()[]'`\\$é").ofMaxLength(12);
    }

    @Provide
    Arbitrary<List<String>> lists() {
        return expressions().list().ofMaxSize(4);
    }

    @Provide
    Arbitrary<String> expressions() {
        Arbitrary<String> leaves = Arbitraries.oneOf(
                texts().map(Sql::quote),
                texts().map(Sql::literal),
                Arbitraries.of("a", "TTL", "SET", "BY", "-1", "1.", "0.5"));
        Arbitrary<String> forms =
                Arbitraries.of("%s + %s", "%s AND NOT %s", "%s IN (%s)", "f(%s, %s)", "[%s, %s]", "(%s, %s)");
        return Arbitraries.recursive(
                () -> leaves,
                inner -> forms.flatMap(form -> inner.list().ofSize(2).map(two -> form.formatted(two.toArray()))),
                0,
                3);
    }
}
