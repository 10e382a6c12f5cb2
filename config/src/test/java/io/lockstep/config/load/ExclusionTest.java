package io.lockstep.config.load;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.config.filter.Exclusion;
import io.lockstep.config.filter.TableFilter;
import io.lockstep.model.TableId;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ExclusionTest {
    private static final TableId CUSTOMER = new TableId("public", "customer");

    private static TableFilter filter(String key, String value) {
        return SampleConfigs.postgres(key + ".exclude.list=" + value).settings().filter();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "public\\.customer\\.email",
                "public\\\\.customer\\\\.email",
                "PUBLIC.Customer.EMAIL",
                "customer.email",
                "email",
                "app.customer.email",
                "app.public.customer.email",
                "\"public\".\"customer\".\"email\"",
                "`customer`.`email`",
                "'customer.email'",
                " a.b , customer . email ,",
                "[\"a.b\", \"customer.email\"]",
                "a.b\ncustomer.email",
                "customer.em*",
                "customer.%mail",
                "customer\\.e.*",
                "customer.(email|phone)",
                "app.*.email"
            })
    void aColumnStaysOutHoweverItIsSpelled(String spelling) {
        TableFilter filter = filter("column", spelling);
        assertThat(Stream.of("id", "email").filter(column -> filter.includes(CUSTOMER, column)))
                .containsExactly("id");
        assertThat(filter.includes(new TableId("public", "orders"), "customer_email"))
                .isTrue();
    }

    @ParameterizedTest
    @CsvSource({
        "table, customer",
        "table, App.Customer",
        "table, app.public.customer",
        "table, \"customer\"",
        "table, cust.*",
        "table, (?!public\\.orders).*"
    })
    void soDoesATable(String key, String spelling) {
        assertThat(Stream.of(CUSTOMER, new TableId("public", "orders")).filter(filter(key, spelling)::includes))
                .map(TableId::name)
                .containsExactly("orders");
    }

    @Test
    void soDoSchemasAndOddNames() {
        assertThat(filter("database", "app.Public").includes(CUSTOMER)).isFalse();
        assertThat(SampleConfigs.mysql("schema.exclude.list=`public`")
                        .settings()
                        .filter()
                        .includes(CUSTOMER))
                .isFalse();
        assertThat(Stream.of("price$usd", "first name", "größe")
                        .filter(column -> filter("column", "customer.price$usd,customer.first name,GRÖßE")
                                .includes(CUSTOMER, column)))
                .isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "column.exclude.list=customer.email customer.phone",
                "column.exclude.list=email phone",
                "column.exclude.list=a.b;a.c",
                "column.exclude.list=*.email",
                "column.exlude.list=a",
                "Column.Exclude.List=a",
                "column_exclude_list=a",
                "exclude.columns=a",
                "column.exclude.list.customer=email",
                "column.blacklist=a",
                "ignore.tables=a",
                "trash.retension=1d",
                "databases.app.tables.t.partiton_by=id",
                "column_type_overide.direct.app.t.c=String"
            })
    void whatCannotBeFollowedIsRefused(String pair) {
        assertThat(SampleConfigs.refusal(() -> SampleConfigs.postgres(pair)))
                .contains("\n  " + pair.substring(0, pair.indexOf('=')) + " ");
    }

    @Test
    void soIsASecondListAndAMisspeltVariable(@TempDir Path folder) throws IOException {
        Path file = Files.writeString(
                folder.resolve("c.yml"), SampleConfigs.YAML + "table.exclude.list: a\ntable: {exclude.list: [b]}");
        assertThat(SampleConfigs.refusal(() ->
                        ConfigLoader.fromFile(file, Map.of("LOCKSTEP_COLUMN_EXLUDE_LIST", "a", "LOCKSTEP_HOME", "/"))))
                .contains("in one list", "\n  LOCKSTEP_COLUMN_EXLUDE_LIST is not", "(warning) LOCKSTEP_HOME");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"_%s_gho", "_%s_del", "_%s_20250102030405_del", "_%s_ghk", "_%s_new", "___%s_new", "_%s_old"})
    void anOnlineSchemaChangeCopiesNothingThatIsExcluded(String form) {
        TableFilter filter = SampleConfigs.mysql("table.exclude.list=app._cards", "column.exclude.list=app.users.email")
                .settings()
                .filter();
        TableId users = new TableId("app", form.formatted("users"));
        assertThat(filter.includes(new TableId("app", form.formatted("_cards"))))
                .isFalse();
        assertThat(filter.includes(users) && filter.includes(users, "id")).isTrue();
        assertThat(filter.includes(users, "email")).isFalse();
    }

    @Test
    void norUnderANameThatWasCut() {
        String name = "n".repeat(62);
        TableFilter filter = SampleConfigs.mysql("column.exclude.list=app." + name + ".email,.*\\.phone")
                .settings()
                .filter();
        assertThat(Stream.of("_" + name.substring(3) + "_gho", "_" + name + "_", "_" + "m".repeat(63))
                        .filter(table -> filter.includes(new TableId("app", table))))
                .containsExactly("_" + "m".repeat(63));
    }

    @Test
    void anyQuotedNameExcludesItselfOrIsRefused() {
        Random random = new Random(13);
        String letters = "abZ9_$é -+#*%()[|^?";
        int accepted = 0;
        for (int round = 0; round < 2000; round++) {
            String name = "c"
                    + random.ints(random.nextInt(6), 0, letters.length())
                            .mapToObj(at -> letters.substring(at, at + 1))
                            .collect(Collectors.joining());
            Optional<List<Exclusion>> parsed = Format.EXCLUSIONS.parser().apply("customer.\"" + name + "\"");
            if (parsed.isPresent()) {
                accepted++;
                assertThat(parsed.get())
                        .as(name)
                        .anyMatch(exclusion -> exclusion.matches(TableFilter.ALL.nameForms(CUSTOMER, name)));
            }
        }
        assertThat(accepted).isGreaterThan(1000);
    }
}
