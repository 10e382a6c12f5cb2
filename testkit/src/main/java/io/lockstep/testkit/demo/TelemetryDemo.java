package io.lockstep.testkit.demo;

import io.lockstep.testkit.Await;
import io.lockstep.testkit.Ports;
import io.lockstep.testkit.scenario.Rig;
import io.lockstep.testkit.scenario.SourceKind;
import io.lockstep.testkit.scenario.Tool;
import java.time.Duration;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Samples the shop's statements into ClickHouse while it trades. */
@Command(
        name = "scripts/demo telemetry",
        description = "Starts a source and ClickHouse, and shows the shop's top statements from ClickHouse.")
public final class TelemetryDemo implements Runnable {
    private static final int ROUNDS = 10;
    private static final String OF_SHOP =
            " FROM pg_stat_ch.statement_samples WHERE match(query_text, 'orders|customers')";
    private static final String TOP = "SELECT sum(calls) AS runs, round(sum(duration_us) / 1e3, 1) AS total_ms,"
            + " round(total_ms / runs, 3) AS mean_ms, max(query_text) AS statement" + OF_SHOP
            + " GROUP BY query_id ORDER BY total_ms DESC LIMIT 10 FORMAT PrettyCompactNoEscapes";

    @Parameters(arity = "0..1", paramLabel = "SOURCE", description = "postgres (the default), mysql or mariadb")
    private SourceKind kind = SourceKind.POSTGRES;

    @Option(names = "--once", description = "Exit once the statements are shown.")
    private boolean once;

    @CommandLine.Mixin
    private final Tool tool = new Tool();

    public static void main(String[] args) {
        Tool.launch(new TelemetryDemo(), args);
    }

    @Override
    public void run() {
        System.out.println(
                "Starting " + kind + " and ClickHouse. The first run builds Lockstep and installs both servers.");
        List<String> statistics = kind.flavor()
                .pick(
                        List.of("--performance-schema=ON", "--performance-schema-digests-size=1000"),
                        List.of("-cshared_preload_libraries=pg_stat_statements"));
        tool.withRig(kind, statistics, List.of(), (rig, product) -> {
            rig.reset();
            rig.configure("telemetry.otlp.grpc.port", Ports.free());
            rig.configure("telemetry.otlp.http.port", Ports.free());
            rig.configure("telemetry.sample.interval", "1s");
            if (kind == SourceKind.POSTGRES) {
                rig.source().sql("CREATE EXTENSION pg_stat_statements");
            }
            Shop shop = new Shop(rig.source());
            System.out.println("Starting 'lockstep telemetry', which samples the source's statistics each second.");
            product.launch("telemetry", rig.configFile());
            await(rig, "SELECT count() > 0 FROM pg_stat_ch.statement_snapshots", 1);
            for (int round = 0; round < ROUNDS; round++) {
                shop.trade();
                rig.source()
                        .sql("SELECT name, sum(cents) FROM customers c JOIN orders ON customer_id = c.id"
                                + " WHERE status = 'paid' GROUP BY name");
            }
            await(rig, "SELECT sum(calls)" + OF_SHOP + " AND query_text LIKE 'INSERT%'", shop.lastOrder());
            await(rig, "SELECT sum(calls)" + OF_SHOP + " AND query_text LIKE 'SELECT%'", ROUNDS);
            System.out.println("\nThe shop's top statements, from ClickHouse:\n"
                    + rig.replica().sql(TOP));
            System.out.println("\nEach of its " + shop.lastOrder() + " orders was counted once.");
            if (!once) {
                System.out.println("Query ClickHouse: curl " + rig.replica().host() + ":"
                        + rig.replica().port() + " -d \"" + TOP + "\"");
                System.out.println("\nThe shop keeps trading. Ctrl-C stops and removes everything.");
            }
            while (!once && !product.hasDied()) {
                shop.trade();
                Await.pause(Duration.ofSeconds(1));
            }
            product.stop();
        });
    }

    private static void await(Rig rig, String query, int wanted) {
        rig.await(() -> {
            String found = rig.replica().sql(query);
            if (!found.equals(Integer.toString(wanted))) {
                throw new AssertionError(query + " gives " + found + ", and not " + wanted);
            }
        });
    }
}
