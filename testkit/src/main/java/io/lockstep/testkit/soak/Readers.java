package io.lockstep.testkit.soak;

import static java.util.stream.Collectors.toSet;

import io.lockstep.testkit.SqlFailure;
import io.lockstep.testkit.Unchecked;
import io.lockstep.testkit.scenario.Flavor;
import io.lockstep.testkit.scenario.Rig;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Reads the replica all through the faults. Every transaction writes its number to a counter, a keyed queue and a
 * keyless one, and deletes the queues' older rows. A row that a reader has seen go must never be seen again, and the
 * materialized views on the three tables must get each number once.
 */
final class Readers implements AutoCloseable {
    private static final List<String> TABLES = List.of("counter", "queue", "heap");
    private static final int QUEUE_LENGTH = 5;
    private static final int PAUSE_MILLIS = 100;
    private static final String ROWS = """
            SELECT 'counter', n FROM app.counter FINAL UNION ALL SELECT 'queue', n FROM app.queue FINAL
            UNION ALL SELECT 'heap', n FROM app.heap FINAL""";
    private static final String UNSETTLED = """
            SELECT countIf(key LIKE 'table/%') = 0 OR countIf(key = 'suspect' OR (JSONLength(value, 'debts') > 0
            AND match(key, 'counter|queue|heap'))) > 0 FROM lockstep.state FINAL""";

    private final Rig rig;
    private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor();
    private final Future<?> polling;
    private final AtomicInteger lastNumber = new AtomicInteger();
    private final Set<String> gone = new HashSet<>();
    private Set<String> seen = Set.of();
    private Phase phase = Phase.SETTLING;
    private @Nullable String violation;
    private int counter;
    /** The views are checked for the numbers above this one. */
    private int firstNumber;

    private boolean viewsMayLack;
    private int reads;

    private enum Phase {
        SUSPENDED,
        SETTLING,
        READING
    }

    Readers(Rig rig) {
        this.rig = rig;
        rig.source().sql("""
                CREATE TABLE counter (id int PRIMARY KEY, n int NOT NULL); INSERT INTO counter VALUES (1, 0);
                CREATE TABLE queue (n int PRIMARY KEY); CREATE TABLE heap (n int NOT NULL);
                """ + (rig.flavor() == Flavor.POSTGRES ? "ALTER TABLE heap REPLICA IDENTITY FULL" : ""));
        this.polling = thread.scheduleWithFixedDelay(this::turn, 0, PAUSE_MILLIS, TimeUnit.MILLISECONDS);
    }

    /** For the transaction that adds this number to the ledger. */
    List<String> statements(int number) {
        lastNumber.set(number);
        String old = " WHERE n < " + (number - QUEUE_LENGTH);
        return List.of(
                "UPDATE counter SET n = " + number,
                "INSERT INTO queue VALUES (" + number + ")",
                "INSERT INTO heap VALUES (" + number + ")",
                "DELETE FROM queue" + old,
                "DELETE FROM heap" + old);
    }

    /** Before a fault. One that takes either side back in time suspends the checks until the next comparison. */
    synchronized void expect(Fault fault) {
        // ClickHouse commits a table's part and a view's one after the other.
        viewsMayLack |= fault == Fault.KILL_CLICKHOUSE;
        if (fault.losesCommits()) {
            if (phase == Phase.READING) {
                rig.await(this::checkNoneTwice);
            }
            phase = Phase.SUSPENDED;
        }
        rethrow();
    }

    /** To be called when both sides are equal, and no work is under way. */
    synchronized void compare() {
        if (phase == Phase.READING) {
            rig.await(this::checkNoneTwice);
            if (!viewsMayLack) {
                rig.await(this::checkNoneMissing);
            }
            firstNumber = viewsMayLack ? lastNumber.get() : firstNumber;
        } else {
            phase = Phase.SETTLING;
        }
        viewsMayLack = false;
        rethrow();
    }

    synchronized void checkReading() {
        if (phase != Phase.READING) {
            throw new AssertionError("the tables that the readers read have not settled");
        }
    }

    synchronized int reads() {
        return reads;
    }

    @Override
    public void close() {
        thread.shutdownNow();
    }

    private void rethrow() {
        if (polling.isDone()) {
            Unchecked.run(polling::get);
        }
        if (violation != null) {
            throw new AssertionError(violation);
        }
    }

    private synchronized void turn() {
        try {
            if (phase == Phase.READING) {
                read();
            } else if (phase == Phase.SETTLING && rig.replica().sql(UNSETTLED).equals("0")) {
                begin();
            }
        } catch (SqlFailure unavailable) {
            // ClickHouse is down, or the tables are not there yet.
        }
    }

    private void begin() {
        rig.replica()
                .sql("CREATE TABLE IF NOT EXISTS app.local_given (name String, n Int32, is_deleted UInt8) ORDER BY n");
        for (String table : TABLES) {
            rig.replica().sql("""
                    CREATE MATERIALIZED VIEW IF NOT EXISTS app.local_# TO app.local_given
                    AS SELECT '#' AS name, n, is_deleted FROM app.#""".replace("#", table));
        }
        gone.clear();
        seen = Set.of();
        counter = 0;
        firstNumber = lastNumber.get();
        phase = Phase.READING;
    }

    private void read() {
        Set<String> rows = rig.replica().sql(ROWS).lines().collect(toSet());
        reads++;
        for (String row : rows) {
            if (gone.contains(row) && violation == null) {
                violation = "a reader saw a row return: " + row;
            }
            if (row.startsWith("counter")) {
                int now = Integer.parseInt(row.substring(row.indexOf('\t') + 1));
                violation = now < counter ? "the counter went back from " + counter + " to " + now : violation;
                counter = now;
            }
        }
        seen.stream().filter(row -> !rows.contains(row)).forEach(gone::add);
        seen = rows;
    }

    private void checkNoneTwice() {
        String twice = rig.replica()
                .sql("SELECT * FROM app.local_given WHERE n > " + firstNumber
                        + " GROUP BY ALL HAVING count() > 1 ORDER BY ALL");
        if (!twice.isEmpty()) {
            violation = "a materialized view got these more than once:\n" + twice;
        }
    }

    private void checkNoneMissing() {
        Set<String> due = new TreeSet<>();
        rig.source()
                .sql("SELECT id FROM ledger WHERE id > " + firstNumber)
                .lines()
                .forEach(number -> TABLES.forEach(table -> due.add(table + "\t" + number)));
        rig.replica()
                .sql("SELECT name, n FROM app.local_given WHERE NOT is_deleted AND n > " + firstNumber)
                .lines()
                .forEach(due::remove);
        if (!due.isEmpty()) {
            throw new AssertionError("a materialized view lacks " + due);
        }
    }
}
