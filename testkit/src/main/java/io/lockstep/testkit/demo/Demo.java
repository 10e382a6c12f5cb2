package io.lockstep.testkit.demo;

import io.lockstep.testkit.Await;
import io.lockstep.testkit.Ports;
import io.lockstep.testkit.SourceServer;
import io.lockstep.testkit.scenario.Flavor;
import io.lockstep.testkit.scenario.Rig;
import io.lockstep.testkit.scenario.Tool;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Replicates a small shop while it is being written to. */
@Command(
        name = "scripts/demo",
        description = "Starts a source and ClickHouse, and replicates a small shop between them.")
public final class Demo implements Runnable {
    private static final String TAKINGS =
            "SELECT status, count(*), sum(cents) FROM app.orders%s GROUP BY status ORDER BY status";
    private static final String SHOP = """
            CREATE TABLE customers (id int PRIMARY KEY, name varchar(40) NOT NULL, city varchar(40));
            CREATE TABLE orders (id int PRIMARY KEY, customer_id int NOT NULL, status varchar(10) NOT NULL,
                cents int NOT NULL, placed_on date NOT NULL);
            INSERT INTO customers VALUES (1, 'Corner Café', 'Zürich'), (2, 'Harbour Books', 'Lisboa'), (3, 'Night Market', NULL);
            """;
    private static final int ORDERS_PER_ROUND = 20;
    private static final int ROUNDS = 10;

    @Parameters(arity = "0..1", paramLabel = "SOURCE", description = "mysql (the default) or postgres")
    private Flavor flavor = Flavor.MYSQL;

    @Option(names = "--once", description = "Exit as soon as both sides are equal.")
    private boolean once;

    @CommandLine.Mixin
    private final Tool tool = new Tool();

    private final Random random = new Random();
    private int orders;

    public static void main(String[] args) {
        Tool.launch(new Demo(), args);
    }

    @Override
    public void run() {
        System.out.println(
                "Starting " + flavor + " and ClickHouse. The first run builds Lockstep and installs both servers.");
        tool.withRig(flavor, List.of(), List.of(), (rig, product) -> {
            rig.reset();
            rig.source().sql(SHOP);
            trade(rig);
            System.out.println("Starting Lockstep while the shop takes orders.");
            rig.start();
            for (int round = 0; round < ROUNDS; round++) {
                trade(rig);
            }
            System.out.println("Adding a column on the source.");
            rig.source().sql("ALTER TABLE orders ADD COLUMN gift boolean NOT NULL DEFAULT false");
            trade(rig);
            rig.sync();
            report(rig);
            while (!once && !product.hasDied()) {
                trade(rig);
                Await.pause(Duration.ofSeconds(1));
            }
            rig.sync();
        });
    }

    private void trade(Rig rig) {
        StringBuilder sql = new StringBuilder();
        for (int i = 0; i < ORDERS_PER_ROUND; i++) {
            sql.append(
                    "INSERT INTO orders (id, customer_id, status, cents, placed_on) VALUES (%d, %d, 'placed', %d, CURRENT_DATE);"
                            .formatted(++orders, random.nextInt(1, 4), random.nextInt(100, 20_000)));
            sql.append("UPDATE orders SET status = '%s' WHERE id = %d;"
                    .formatted(random.nextBoolean() ? "paid" : "shipped", random.nextInt(orders)));
        }
        rig.source().sql(sql + "DELETE FROM orders WHERE id = " + random.nextInt(orders));
    }

    private void report(Rig rig) {
        System.out.println("\nOrders and cents by status, on the source:");
        System.out.print(
                rig.source().sql(TAKINGS.formatted("").replace("app.", "")).indent(2));
        System.out.println("and on ClickHouse:");
        System.out.print(rig.replica().sql(TAKINGS.formatted(" FINAL")).indent(2));
        System.out.println("Every table is equal, value for value.\n");
        System.out.println("Status page:      http://" + Ports.LOOPBACK + ":"
                + rig.settings().get("cli.port") + "/");
        if (!once) {
            SourceServer source = rig.source();
            System.out.println("Query ClickHouse: curl " + rig.replica().host() + ":"
                    + rig.replica().port() + " -d '" + TAKINGS.formatted(" FINAL") + "'");
            System.out.println("Write to source:  "
                    + flavor.pick(
                            "mysql -h%s -P%d -uroot app".formatted(source.host(), source.port()),
                            "PGPASSWORD=%s psql -h%s -p%d -U%s app"
                                    .formatted(source.password(), source.host(), source.port(), source.user())));
            System.out.println("Check it:         scripts/lockstep verify --config " + rig.configFile());
            System.out.println("\nThe shop keeps trading. Ctrl-C stops and removes everything.");
        }
    }
}
