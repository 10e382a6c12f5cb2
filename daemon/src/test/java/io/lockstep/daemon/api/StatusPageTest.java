package io.lockstep.daemon.api;

import static org.assertj.core.api.Assertions.assertThat;

import io.lockstep.daemon.http.HttpPort;
import io.lockstep.daemon.http.Json;
import io.lockstep.daemon.http.StatusPage;
import io.lockstep.daemon.rig.Browser;
import io.lockstep.daemon.rig.Http;
import io.lockstep.daemon.rig.Orders;
import io.lockstep.daemon.rig.Rigs;
import io.lockstep.engine.status.Status;
import io.lockstep.model.TableId;
import io.lockstep.testkit.Ports;
import io.lockstep.testkit.scenario.Flavor;
import io.lockstep.testkit.scenario.Rig;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.ExtendWith;
import org.openqa.selenium.Keys;
import org.openqa.selenium.Rectangle;

@ExtendWith(Rigs.Shared.class)
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class StatusPageTest {
    private static final String TIME = "\\d{4}-\\d\\d-\\d\\d \\d\\d:\\d\\d:\\d\\d";
    private static final String ORDERS = "tr[data-table$='.orders'] ";
    private static final String IN_SIGHT = """
        const box = arguments[0].getBoundingClientRect();
        return scrollY > 0 && box.height > 0 && box.top >= 0 && box.bottom <= innerHeight""";
    private static final String CUT_OFF = """
        return [...document.querySelectorAll('html, section, header, .notice, #tables .actions, #tables .number')]
          .filter(each => each.scrollWidth > each.clientWidth || each.getBoundingClientRect().right > innerWidth)
          .map(each => each.outerHTML.slice(0, 80))""";

    @AutoClose
    private final Browser browser = new Browser();

    @Test
    void showsALivePipelineAndControlsItUntilItIsGone(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.MYSQL);
        rig.source().sql(Orders.CREATE + "CREATE TABLE `<img src=x>` (id int PRIMARY KEY)");
        rig.start();
        Http api = Http.of(rig);
        browser.open(api.url());
        browser.awaitText("#state", "streaming");
        browser.awaitText("#tables", "app.orders", "app.<img src=x>");
        browser.awaitMatch(ORDERS + ".stored", "^3$");
        browser.awaitMatch(ORDERS + ".lag", "^[\\d.]+ s$");
        browser.awaitMatch(ORDERS + ".changed", "^–$");
        browser.awaitMatch("#facts", "Position\\s+[\\w-]+\\.\\d+:\\d+, GTID \\S+$");

        rig.source().sql("INSERT INTO orders VALUES (4, 40); ALTER TABLE `<img src=x>` ADD `<b>note` int");
        browser.awaitMatch(ORDERS + ".changed", "^\\d+ s ago$");
        browser.awaitMatch(ORDERS + ".stored", "^4$");
        browser.awaitMatch("#events", TIME + "\\s+schema change\\s+ALTER TABLE `<img src=x>`");
        browser.awaitMatch("#events", TIME + "\\s+copy\\s+Copied app.orders: 3 rows");
        assertThat(browser.all("img, b")).isEmpty();
        rig.await(() ->
                assertThat(browser.find("#lag-chart path").getDomAttribute("d")).contains("L"));

        browser.click("#pause");
        browser.awaitText("#state", "paused");
        assertThat(api.state()).isEqualTo("paused");
        browser.click("#resume");
        browser.awaitText("#state", "streaming");

        rig.replica().sql("CREATE VIEW app.blocked AS SELECT 1");
        rig.source().sql("CREATE TABLE blocked (id int PRIMARY KEY)");
        browser.awaitText("#notice-aside", "app.blocked is set aside", "Rename it");
        browser.awaitText("#tables", "set aside");

        rig.product().stop();
        browser.awaitText("#state", "unreachable");
        browser.awaitMatch("#notices", "^Lockstep does not answer. What the page shows is from " + TIME);
        assertThat(browser.find("#lag").getText() + browser.find("#rate").getText())
                .isEqualTo("––");
        assertThat(browser.find("#tables").getText()).contains("unknown").doesNotContain("streaming", " ago");
        assertThat(browser.all("[data-action]:enabled")).isEmpty();
    }

    @Test
    void findsAndMendsADifference(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.POSTGRES);
        rig.source().sql(Orders.CREATE);
        rig.start();
        browser.open(Http.of(rig).url());
        String damage = "ALTER TABLE app.orders UPDATE n = -7 WHERE id = 2 SETTINGS mutations_sync = 2";
        rig.replica().sql(damage);

        run("#verify", "Verify all tables?");
        browser.awaitText("#notices", "has ended", "1 table not equal, 1 table equal", "public.orders: 1 row changed");
        browser.awaitMatch("#notices .samples", "id = 2\\s+changed\\s+n\\s+20\\s+-7");
        browser.awaitText(ORDERS + ".verdict", "1 difference");
        browser.photograph("status-page-difference");
        run("#notices [data-action=repair]", "Repair public.orders?");
        browser.awaitText("#notices", "The repair of public.orders has ended. 1 row mended.");
        browser.awaitText(ORDERS + ".verdict", "equal");
        rig.checkEqual();

        rig.replica().sql(damage);
        run(ORDERS + "[data-action=verify]", "Verify public.orders?");
        browser.awaitText(ORDERS + ".verdict", "1 difference");
        browser.click("#notices:has(.samples) .dismiss");
        browser.click(ORDERS + ".verdict");
        browser.awaitMatch("dialog .samples", "id = 2\\s+changed\\s+n\\s+20\\s+-7");
        browser.click("dialog .cancel");

        // Mended from outside the page, which must then take back what it has found.
        browser.click("#restore");
        browser.awaitText("#notices", "1 row changed");
        rig.run("resync", "--table", "orders").orThrow();
        browser.awaitText(ORDERS + ".verdict", "not verified");
        browser.awaitNone(".notice");
        assertThat(Http.of(rig).get("/metrics").body()).containsPattern("lockstep_verify_differences\\S+ 0");

        run(ORDERS + "[data-action=resync]", "Resync public.orders?");
        browser.awaitText("#notices", "The resync of public.orders has ended.");
    }

    @Test
    void showsTheProgressOfSlowWorkAndHowItEnds(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.POSTGRES);
        rig.source().sql("""
            CREATE TABLE slow (id int PRIMARY KEY); INSERT INTO slow SELECT generate_series(1, 10000);
            CREATE TABLE keyless AS SELECT generate_series(1, 10000) n""");
        rig.start();
        rig.await(rig::checkSettled);
        rig.product().stop();
        rig.configure("copy.rows.per.second", 20);
        rig.launch();
        browser.open(Http.of(rig).url());

        run("#verify", "Verify all tables?");
        browser.awaitText("#notice-pending", "of all tables is under way", "1 of 3 tables compared");
        browser.click("#pause");
        browser.awaitText("#notices", "The verification of all tables is incomplete: 2 of 3 tables not compared.");
        browser.awaitText("#notices", "1 table equal", "The pipeline is paused");
        browser.click("#resume");

        // None of its rows is written, or found equal, before all are read.
        run("tr[data-table='public.keyless'] [data-action=resync]", "Resync public.keyless?");
        browser.awaitMatch("tr[data-table='public.keyless']", "a resync: [1-9][\\d,]* rows read");
        browser.awaitMatch("#rate", "^[1-9]\\d* rows/s$");
    }

    @Test
    void aHaltOnAStatementCanBeSkippedAndItsErrorThenGoes(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.MYSQL);
        rig.configure("ignore_delete", true);
        rig.source().sql(Orders.CREATE);
        rig.start();
        browser.open(Http.of(rig).url());
        // MySQL takes an attribute any number of times; Lockstep's parser bounds the length of a statement.
        rig.source().sql("ALTER TABLE orders ADD m int DEFAULT 7" + " NULL".repeat(500_001));
        browser.awaitMatch("#notice-trouble", "Halted since " + TIME);

        run("#notice-trouble [data-action=skip-ddl]", "Skip the schema change?", "ALTER TABLE orders");
        rig.sync();
        browser.awaitNone("#notice-trouble");
        browser.awaitText("#events", "Cannot follow the statement", "Replicating again");
        assertThat(Http.of(rig).status().path("last_error").isNull()).isTrue();
    }

    @Test
    void asksForTheTokenAndUsesItEverywhere(Rigs rigs) {
        Rig rig = rigs.fresh(Flavor.MYSQL);
        rig.configure("cli.token", "open:sesame");
        rig.launch();
        browser.open(Http.of(rig).url());
        browser.awaitText("#state", "locked");
        assertThat(browser.all("#tables tr")).isEmpty();

        for (String wrong : List.of("open", "пароль", "x".repeat(9_000))) {
            browser.script("document.getElementById('token').value = arguments[0]", wrong);
            browser.click("#login button");
            browser.awaitText("#refusal", "That token is wrong.");
        }
        browser.find("#token").sendKeys("open:sesame", Keys.ENTER);
        browser.awaitText("#tables", "app.parity_mark");
        browser.click("#pause");
        browser.awaitText("#state", "paused");

        browser.click("[data-view=metrics]");
        browser.awaitText("dialog", "lockstep_table_rows_total");
        browser.click("dialog .cancel");
        browser.click("[data-view='api/status']");
        browser.awaitText("dialog", "\"state\": \"paused\"");
    }

    /** The status is made up: creating the tables would take minutes, and show no more of the page. */
    @Test
    void thousandsOfTablesHoldStillAndFitAPhone() {
        AtomicReference<StatusReport> report = new AtomicReference<>(report(4_321, 0));
        try (HttpPort port = HttpPort.reserve("Test", Ports.LOOPBACK, 0)) {
            port.serve(routes -> {
                StatusPage.addTo(routes);
                routes.get("/api/status", request -> Json.reply(request, report.get()));
            });
            browser.open(HttpPort.url(Ports.LOOPBACK, port.number()).toString());
            browser.awaitText("#shown", "1–50 of 5,000");
            assertThat(browser.all("#tables tr")).hasSize(50);
            browser.awaitText("#tables tr:nth-child(1)", "t4321", "7 differences");
            browser.awaitText("#tables tr:nth-child(2)", "t2500", "first copy: 250 rows read");
            browser.awaitText("#facts", "3.0 s behind, waiting for the copy of <b>t2500</b>");
            browser.awaitMatch("#events", TIME + "\\s+failover\\s+The source is now");

            String aimedAt = "tr[data-table='app.t0007'] [data-action=repair]";
            Rectangle place = browser.find(aimedAt).getRect();
            report.set(report(9, 1));
            browser.awaitText("tr[data-table='app.t0009']", "7 differences");
            browser.awaitText("tr[data-table='app.t0000']", "gone");
            assertThat(browser.find(aimedAt).getRect()).isEqualTo(place);
            browser.click("#sort");
            browser.awaitText("#tables tr:nth-child(1)", "t0009");

            browser.script("scrollTo(0, 1500)");
            assertThat(browser.script(IN_SIGHT, browser.find("#notice-warnings")))
                    .isEqualTo(true);
            browser.click("#notice-warnings .dismiss");
            report.set(report(8, 1));
            browser.awaitText("tr[data-table='app.t0008']", "7 differences");
            assertThat(browser.find("#notice-warnings").isDisplayed()).isFalse();
            browser.click("#next");
            browser.awaitText("#shown", "51–100 of 4,999");
            browser.find("#filter").sendKeys("T250");
            browser.awaitText("#shown", "1–10 of 10");

            browser.click("#restore");
            browser.asPhone(() -> {
                browser.photograph("status-page-phone");
                assertThat(browser.script("return innerWidth")).isEqualTo(360L);
                assertThat(browser.script(CUT_OFF)).isEqualTo(List.of());
            });
        }
    }

    /** Clicks a button, and agrees to the question that follows. */
    private void run(String button, String... question) {
        browser.click(button);
        browser.awaitText("dialog", question);
        browser.click("dialog .accept");
    }

    private static StatusReport report(int differing, int first) {
        List<Status.TableStatus> tables = IntStream.range(first, 5_000)
                .mapToObj(number -> table(number, number == differing))
                .toList();
        return StatusReport.of(
                "large",
                new Status(
                        Status.State.COPYING,
                        Duration.ZERO,
                        null,
                        null,
                        null,
                        null,
                        false,
                        new Status.Counts(0, 0, 0, 0, 0, 0, 0),
                        tables,
                        List.of(new Status.Event(
                                Instant.now(), Status.Event.Kind.FAILOVER, "The source is now " + "db".repeat(60))),
                        new Status.Views(Duration.ofSeconds(3), "the copy of <b>t2500</b>"),
                        List.of()),
                List.of("x in table.include.list matches nothing."));
    }

    private static Status.TableStatus table(int number, boolean differs) {
        TableId id = new TableId("app", "t%04d".formatted(number));
        return new Status.TableStatus(
                id,
                id,
                List.of(),
                new Status.Activity(number, 0, Instant.now(), 1_000_000L * number),
                number == 2_500 ? List.of(new Status.BackfillStatus("first copy", true, 250, 1_000)) : List.of(),
                new Status.Verified(Instant.now(), number, differs ? 7 : 0, 0),
                null,
                null);
    }
}
