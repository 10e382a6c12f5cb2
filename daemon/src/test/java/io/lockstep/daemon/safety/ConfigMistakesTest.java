package io.lockstep.daemon.safety;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.lockstep.daemon.rig.Http;
import io.lockstep.daemon.rig.Rigs;
import io.lockstep.testkit.scenario.Flavor;
import io.lockstep.testkit.scenario.Rig;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@ExtendWith(Rigs.Shared.class)
class ConfigMistakesTest {
    @ParameterizedTest
    @EnumSource
    void whatMatchesNothingIsReportedAndALooseExclusionHolds(Flavor flavor, Rigs rigs) {
        Rig rig = rigs.fresh(flavor);
        rig.source()
                .sql("CREATE TABLE customer (id int PRIMARY KEY, email text); INSERT INTO customer VALUES (1,"
                        + " 'private-mail')");
        rig.configure("table.include.list", ".*\\.(customer|parity_mark),app.orders");
        rig.configure("column.exclude.list", "Customer.Email,custmer.phone");
        rig.configure("databases.app.tables.customer.primary_key", "id");
        rig.configure("databases.app.tables.customers.partition_by", "id");
        rig.configure("column_type_override.direct.app.customer.name", "String");
        rig.skip("app.customer.email");
        String[] idle = {
            "column_type_override.direct.app.customer.name matches nothing.",
            "databases.app.tables.customers.partition_by matches nothing.",
            "app.orders in table.include.list matches nothing."
        };

        assertThat(rig.run("check").orThrow())
                .contains(idle)
                .contains("custmer.phone in column.exclude.list")
                .doesNotContain("Customer.Email", "primary_key");
        rig.start();
        rig.checkNowhere("private-mail");
        rig.await(() -> assertThat(rig.run("status").orThrow()).contains(idle));

        rig.source().sql("ALTER TABLE customer ADD name text");
        rig.await(() -> assertThat(Http.of(rig).status().path("warnings"))
                .map(JsonNode::asText)
                .containsExactlyInAnyOrder(idle[1], idle[2]));
    }

    @Test
    void aGetChangesStateOnlyUnderAltinitysFileAndNeverFromABrowser(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.POSTGRES);
        rig.start();
        Http api = Http.of(rig);
        List<String> routes = List.of("/stop", "/start", "/restart");
        routes.forEach(route -> api.get(route).problem(404));
        rig.run("stop_replica").orThrow();
        api.awaitState("paused");
        rig.run("sink-connector-client", "restart").orThrow();
        rig.sync();

        rig = rigs.fresh(Flavor.POSTGRES);
        rig.configure("altinity.compatible", true);
        rig.start();
        Http legacy = Http.of(rig);
        Map.of(
                        "User-Agent",
                        "Mozilla/5.0 (Macintosh) Safari/605.1.15",
                        "Sec-Fetch-Site",
                        "none",
                        "Accept",
                        "image/webp,*/*")
                .forEach((header, value) -> routes.forEach(
                        route -> legacy.with(header, value).get(route).problem(403)));
        legacy.awaitState("streaming");
        assertThat(legacy.with("User-Agent", "curl/8.5.0").get("/stop").status())
                .isEqualTo(200);
        legacy.awaitState("paused");
    }
}
