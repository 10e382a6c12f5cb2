package io.lockstep.testkit.soak;

import io.lockstep.testkit.Await;
import io.lockstep.testkit.SqlFailure;
import io.lockstep.testkit.scenario.Rig;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/**
 * Moves money between tables without end, while a reader adds them up through the consistent views. The sum must never
 * change, and the count of transfers never fall. Some money goes by a cascade, which MySQL does not log, and the
 * accounts have a long value that PostgreSQL leaves out of its log.
 */
public final class Transfers implements AutoCloseable {
    private static final long TOTAL = 1_000_000_000;
    private static final String TABLES = """
            CREATE TABLE checking (id int PRIMARY KEY, cents bigint NOT NULL, transfers int NOT NULL, terms text);
            CREATE TABLE savings (id int PRIMARY KEY, cents int NOT NULL);
            CREATE TABLE pots (id int PRIMARY KEY);
            CREATE TABLE coins (id int PRIMARY KEY, pot int NOT NULL, FOREIGN KEY (pot) REFERENCES pots (id) ON DELETE CASCADE);
            """;
    private static final String SUMS = """
            SELECT sum(cents) + (SELECT sum(cents) FROM app_consistent.savings) + (SELECT count() FROM app_consistent.coins),
                sum(transfers) FROM app_consistent.checking WHERE length(terms) > 0""";
    private static final Duration THINKING_TIME = Duration.ofMillis(25);

    private static final int TRANSFERS_PER_POT = 20;

    private final Rig rig;
    private final List<CompletableFuture<Void>> loops;
    private final AtomicLong reads = new AtomicLong();
    private final Set<String> errors = ConcurrentHashMap.newKeySet();
    private final AtomicLong seen = new AtomicLong(-1);
    /** Odd while the source's or ClickHouse's history may change. */
    private final AtomicLong era = new AtomicLong();

    private volatile boolean closed;

    /**
     * Creates the tables, asks for their views, and begins. They never rest, so the rig does not compare them.
     *
     * @param pause between two reads. To see every cut, it must be well below {@code consistent.interval}.
     */
    public Transfers(Rig rig, Duration pause) {
        this.rig = rig;
        rig.configure("consistent.tables", "checking,savings,coins");
        Stream.of("checking", "savings", "pots", "coins").forEach(table -> rig.skip("app." + table));
        rig.source()
                .sql(TABLES
                        + rig.flavor().pick("", "ALTER TABLE checking ALTER terms SET STORAGE EXTERNAL;")
                        + "INSERT INTO checking VALUES (0, " + TOTAL + ", 0, repeat('terms', 1000))");
        loops = Stream.<Runnable>of(this::write, () -> read(pause))
                .map(loop -> CompletableFuture.runAsync(loop, work -> new Thread(work).start()))
                .toList();
    }

    /** Until {@link #resume}, commits may be taken back. Transactions must still be whole. */
    void suspend() {
        era.updateAndGet(now -> now | 1);
    }

    /** Waits until the views show the new history. */
    void resume() {
        if (era.get() % 2 == 1) {
            rig.run("wait", "--timeout", Await.PATIENCE.toSeconds() + "s").orThrow();
            era.incrementAndGet();
        }
    }

    /** Waits until the reader has seen a transfer that is not committed yet. Throws what it has found wrong. */
    public void awaitProgress() {
        long committed = Long.parseLong(rig.source().sql("SELECT transfers FROM checking"));
        rig.await(() -> {
            if (seen.get() <= committed && loops.stream().noneMatch(CompletableFuture::isDone)) {
                throw new AssertionError("the views stand at transfer " + seen + " of " + committed);
            }
        });
        if (loops.stream().anyMatch(CompletableFuture::isDone)) {
            close();
        }
    }

    /** What ClickHouse has answered with in place of sums, since it first gave any. */
    public Set<String> errors() {
        return Set.copyOf(errors);
    }

    long reads() {
        return reads.get();
    }

    /** Throws what the reader has found wrong. */
    @Override
    public void close() {
        if (!closed) {
            closed = true;
            loops.forEach(CompletableFuture::join);
        }
    }

    private void write() {
        for (int id = 1; !closed; Await.pause(THINKING_TIME)) {
            try (Connection connection = rig.source().connect();
                    Statement statement = connection.createStatement()) {
                connection.setAutoCommit(false);
                for (; !closed; Await.pause(THINKING_TIME)) {
                    transfer(statement, id++);
                    connection.commit();
                }
            } catch (SQLException e) {
                // The source is away, or chose this transaction as a deadlock's victim. A mistake shows as no progress.
            }
        }
    }

    private static void transfer(Statement statement, int id) throws SQLException {
        statement.execute("UPDATE checking SET cents = cents - 2, transfers = transfers + 1");
        statement.execute("INSERT INTO savings VALUES (" + id + ", 1)");
        statement.execute("INSERT INTO pots VALUES (" + id + ")");
        statement.execute("INSERT INTO coins VALUES (" + id + ", " + id + ")");
        if (id % TRANSFERS_PER_POT == 0) {
            statement.execute("UPDATE checking SET cents = cents + " + statement.executeUpdate("DELETE FROM pots"));
        }
    }

    private void read(Duration pause) {
        long lastEra = -1;
        for (; !closed; Await.pause(pause)) {
            long began = era.get();
            List<Long> sums;
            try {
                sums = Stream.of(rig.replica().sql(SUMS).split("\t"))
                        .map(Long::valueOf)
                        .toList();
            } catch (SqlFailure absentOrAway) {
                if (reads.get() > 0) {
                    errors.add(String.valueOf(absentOrAway.getMessage()));
                }
                continue;
            }
            if (sums.get(0) != TOTAL) {
                throw new AssertionError("a reader of the views saw part of a transaction: " + sums);
            }
            long before = seen.getAndSet(sums.get(1));
            if (sums.get(1) < before && began % 2 == 0 && began == lastEra && began == era.get()) {
                throw new AssertionError("a reader of the views went back from " + before + " to " + sums.get(1));
            }
            lastEra = began;
            reads.incrementAndGet();
        }
    }
}
