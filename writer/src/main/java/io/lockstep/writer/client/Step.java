package io.lockstep.writer.client;

/**
 * One statement of a plan. Running it twice in a row does no harm, which is all that resuming a journal needs.
 *
 * @param done a query that gives 1 if it has run already; empty where the statement itself is repeatable
 */
public record Step(String sql, String done) {
    public Step(String sql) {
        this(sql, "");
    }

    public void run(ClickHouse clickHouse) {
        if (done.isEmpty() || !clickHouse.value(done).equals("1")) {
            clickHouse.execute(sql);
        }
    }
}
