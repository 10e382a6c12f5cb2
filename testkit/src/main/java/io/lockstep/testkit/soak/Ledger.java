package io.lockstep.testkit.soak;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.lockstep.testkit.MariaDbServer;
import io.lockstep.testkit.Unchecked;
import io.lockstep.testkit.scenario.Flavor;
import io.lockstep.testkit.scenario.Rig;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.NavigableMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentSkipListMap;

/**
 * Catches a position that is ahead of the data. Every transaction adds a row to a table that nothing else changes; once
 * the saved position, or PostgreSQL's slot, has passed its commit, that row must be in the replica.
 */
final class Ledger {
    static final String TABLE = "CREATE TABLE ledger (id int PRIMARY KEY);";

    private static final String STATE = """
            SELECT anyIf(value, key = 'checkpoint'), countIf(key LIKE 'table/%ledger%' AND JSONLength(value, 'debts') = 0)
            FROM lockstep.state FINAL FORMAT JSONCompactEachRow""";

    private final Rig rig;
    private final ObjectMapper json = new ObjectMapper();
    private final NavigableMap<Long, Integer> entryByPlace = new ConcurrentSkipListMap<>();
    private int audits;
    private boolean suspended;

    /** The saved position that may still be of an earlier history. */
    private String doubtful = "";

    Ledger(Rig rig) {
        this.rig = rig;
    }

    static String insert(int entry) {
        return "INSERT INTO ledger VALUES (" + entry + ")";
    }

    /** Notes where the log stands, now that this entry's transaction has committed. */
    void committed(int entry, Statement source) throws SQLException {
        boolean mysql = rig.flavor() == Flavor.MYSQL;
        String query = rig.source() instanceof MariaDbServer
                ? "SHOW MASTER STATUS"
                : mysql
                        ? "SELECT local->>'$.binary_log_file', local->>'$.binary_log_position' FROM performance_schema.log_status"
                        : "SELECT pg_current_wal_lsn()::text";
        try (ResultSet log = source.executeQuery(query)) {
            log.next();
            entryByPlace.put(mysql ? place(log.getString(1), log.getLong(2)) : place(log.getString(1)), entry);
        }
    }

    /** Until {@link #resume}, since the places that were noted will not be those of the next history. */
    void suspend() {
        suspended = true;
    }

    /** To be called when both sides are equal, and no work is under way. */
    void resume() {
        if (suspended) {
            suspended = false;
            entryByPlace.clear();
            doubtful = parse(rig.replica().sql(STATE)).get(0).asText();
        }
    }

    /** Reads the position before the rows, so that it is sound while the daemon runs. */
    void check() {
        if (suspended) {
            return;
        }
        long released = rig.flavor() == Flavor.MYSQL
                ? 0
                : rig.source()
                        .sql(
                                "SELECT confirmed_flush_lsn FROM pg_replication_slots WHERE confirmed_flush_lsn IS NOT NULL")
                        .lines()
                        .mapToLong(Ledger::place)
                        .max()
                        .orElse(0);
        if (rig.replica().sql("EXISTS TABLE lockstep.state").equals("0")) {
            return;
        }
        JsonNode state = parse(rig.replica().sql(STATE));
        if (state.get(0).asText().isEmpty()
                || state.get(0).asText().equals(doubtful)
                || state.get(1).asInt() == 0) {
            // The position may pass rows that are in a pending backfill.
            return;
        }
        JsonNode position = parse(state.get(0).asText());
        if (rig.flavor() == Flavor.MYSQL && position.findValue("file") == null) {
            return;
        }
        long saved = rig.flavor() == Flavor.MYSQL
                ? place(
                        position.findValue("file").asText(),
                        position.findValue("pos").asLong())
                : place(position.findValue("lsn").asText());
        TreeSet<Integer> due = new TreeSet<>(
                entryByPlace.headMap(Math.max(saved, released), true).values());
        if (due.isEmpty()) {
            return;
        }
        audits++;
        rig.replica()
                .sql("SELECT id FROM app.ledger FINAL")
                .lines()
                .map(Integer::valueOf)
                .forEach(due::remove);
        if (!due.isEmpty()) {
            throw new AssertionError(
                    "the position " + position + " is ahead of the data: the replica's ledger lacks " + due);
        }
    }

    /** How many audits had rows to look for. */
    int audits() {
        return audits;
    }

    private JsonNode parse(String text) {
        return Unchecked.get(() -> json.readTree(text));
    }

    private static long place(String binlog, long offset) {
        return (Long.parseLong(binlog.substring(binlog.lastIndexOf('.') + 1)) << Integer.SIZE) + offset;
    }

    private static long place(String lsn) {
        String[] halves = lsn.split("/", 2);
        return (Long.parseLong(halves[0], 16) << Integer.SIZE) + Long.parseLong(halves[1], 16);
    }
}
