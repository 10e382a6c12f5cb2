package io.lockstep.testkit.demo;

import io.lockstep.testkit.Await;
import io.lockstep.testkit.Ports;
import io.lockstep.testkit.SourceServer;
import io.lockstep.testkit.scenario.Rig;
import io.lockstep.testkit.scenario.SourceKind;
import io.lockstep.testkit.scenario.Tool;
import java.time.Duration;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Replicates a small shop while it is being written to. */
@Command(
        name = "scripts/demo",
        description = "Starts a source and ClickHouse, and replicates a small shop between them.",
        footer = "%n'scripts/demo connect' replicates it through Kafka Connect."
                + "%n'scripts/demo telemetry' shows its top statements.")
public final class Demo implements Runnable {
    private static final int ROUNDS = 10;

    @Parameters(arity = "0..1", paramLabel = "SOURCE", description = "mysql (the default), mariadb or postgres")
    private SourceKind kind = SourceKind.MYSQL;

    @Option(names = "--once", description = "Exit as soon as both sides are equal.")
    private boolean once;

    @CommandLine.Mixin
    private final Tool tool = new Tool();

    public static void main(String[] args) {
        Tool.launch(new Demo(), args);
    }

    @Override
    public void run() {
        System.out.println(
                "Starting " + kind + " and ClickHouse. The first run builds Lockstep and installs both servers.");
        tool.withRig(kind, List.of(), List.of(), (rig, product) -> {
            rig.reset();
            rig.configure("consistent.tables", "customers,orders");
            Shop shop = new Shop(rig.source());
            shop.trade();
            System.out.println("Starting Lockstep while the shop takes orders.");
            rig.start();
            for (int round = 0; round < ROUNDS; round++) {
                shop.trade();
            }
            System.out.println("Adding a column on the source.");
            shop.addColumn();
            rig.sync();
            shop.printTakings(rig.replica());
            report(rig);
            while (!once && !product.hasDied()) {
                shop.trade();
                Await.pause(Duration.ofSeconds(1));
            }
            rig.sync();
        });
    }

    private void report(Rig rig) {
        System.out.println("Status page:      http://" + Ports.LOOPBACK + ":"
                + rig.settings().get("cli.port") + "/");
        if (!once) {
            SourceServer source = rig.source();
            System.out.println("Query ClickHouse: " + Shop.curlForTakings(rig.replica()));
            System.out.println("Write to source:  "
                    + rig.flavor()
                            .pick(
                                    "mysql -h%s -P%d -uroot app".formatted(source.host(), source.port()),
                                    "PGPASSWORD=%s psql -h%s -p%d -U%s app"
                                            .formatted(
                                                    source.password(), source.host(), source.port(), source.user())));
            System.out.println("Check it:         scripts/lockstep verify --config " + rig.configFile());
            System.out.println("\nThe shop keeps trading. Ctrl-C stops and removes everything.");
        }
    }
}
