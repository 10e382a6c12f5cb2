package io.lockstep.testkit.demo;

import io.lockstep.testkit.ClickHouseServer;
import io.lockstep.testkit.SourceServer;
import java.util.Random;

/** The demo's customers and orders, on a source. */
public final class Shop {
    private static final String TABLES = """
            CREATE TABLE customers (id int PRIMARY KEY, name varchar(40) NOT NULL, city varchar(40));
            CREATE TABLE orders (id int PRIMARY KEY, customer_id int NOT NULL, status varchar(10) NOT NULL,
                cents int NOT NULL, placed_on date NOT NULL);
            INSERT INTO customers VALUES (1, 'Corner Café', 'Zürich'), (2, 'Harbour Books', 'Lisboa'), (3, 'Night Market', NULL);
            """;
    private static final String TAKINGS =
            "SELECT status, count(*), sum(cents) FROM app.orders%s GROUP BY status ORDER BY status";
    private static final int ORDERS_PER_ROUND = 20;

    private final SourceServer source;
    private final Random random = new Random();
    private int orders;

    /** Creates its tables. */
    public Shop(SourceServer source) {
        this.source = source;
        source.sql(TABLES);
    }

    /** Places orders, moves some on, and cancels one. */
    public void trade() {
        StringBuilder sql = new StringBuilder();
        for (int i = 0; i < ORDERS_PER_ROUND; i++) {
            sql.append(
                    "INSERT INTO orders (id, customer_id, status, cents, placed_on) VALUES (%d, %d, 'placed', %d, CURRENT_DATE);"
                            .formatted(++orders, random.nextInt(1, 4), random.nextInt(100, 20_000)));
            sql.append("UPDATE orders SET status = '%s' WHERE id = %d;"
                    .formatted(random.nextBoolean() ? "paid" : "shipped", random.nextInt(orders)));
        }
        source.sql(sql + "DELETE FROM orders WHERE id = " + random.nextInt(orders));
    }

    int lastOrder() {
        return orders;
    }

    /** Trades on afterwards. */
    void addColumn() {
        source.sql("ALTER TABLE orders ADD COLUMN gift boolean NOT NULL DEFAULT false");
        trade();
    }

    /** For when both sides have been found equal. */
    void printTakings(ClickHouseServer replica) {
        System.out.println("\nOrders and cents by status, on the source:");
        System.out.print(source.sql(TAKINGS.formatted("").replace("app.", "")).indent(2));
        System.out.println("and on ClickHouse:");
        System.out.print(replica.sql(TAKINGS.formatted(" FINAL")).indent(2));
        System.out.println("Every table is equal, value for value.\n");
    }

    static String curlForTakings(ClickHouseServer replica) {
        return "curl " + replica.host() + ":" + replica.port() + " -d '" + TAKINGS.formatted(" FINAL") + "'";
    }
}
