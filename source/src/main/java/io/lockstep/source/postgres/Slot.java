package io.lockstep.source.postgres;

import io.lockstep.model.Problem;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The pipeline's replication slot. */
final class Slot {
    private static final Logger LOG = LoggerFactory.getLogger(Slot.class);
    private static final int RELEASE_TRIES = 100;
    private static final long RELEASE_PAUSE_MILLIS = 50;
    private static final String STATE = """
            SELECT confirmed_flush_lsn, wal_status = 'lost' OR restart_lsn IS NULL OR to_jsonb(s) ->> 'invalidation_reason' <> '',
                active_pid, catalog_xmin, %s - restart_lsn,
                database = current_database() AND plugin = 'pgoutput',
                (SELECT application_name FROM pg_stat_activity WHERE pid = active_pid),
                to_jsonb(s) ->> 'synced' = 'true' AND pg_is_in_recovery()
            FROM pg_replication_slots s WHERE slot_name =\s""";

    private final Server server;
    private final Names names;

    /**
     * The slot at one moment.
     *
     * @param confirmed it sends no transaction that committed before this
     * @param reader the process that reads it, or zero
     * @param catalogXmin no older transaction has changed the catalog after {@code confirmed}
     * @param copy whether it is a standby's copy of the primary's slot, which cannot be read before a promotion
     */
    record State(
            Lsn confirmed,
            boolean lost,
            long reader,
            String application,
            long catalogXmin,
            long retainedBytes,
            boolean copy) {}

    Slot(Server server, Names names) {
        this.server = server;
        this.names = names;
    }

    /** What the stream's connection calls itself, so that a successor can tell it from a stranger's. */
    static String application(Names names) {
        return Server.APPLICATION + " "
                + HexFormat.of().toHexDigits(names.pipeline().hashCode());
    }

    Optional<State> state() {
        return server.rows(STATE.formatted(Server.LOG_END) + Sql.text(names.slot())).stream()
                .findFirst()
                .map(row -> {
                    if (!row.flag(5)) {
                        throw new Problem.Refusal(
                                this + " belongs to another database or plug-in. Set slot.name to a free name.");
                    }
                    Lsn confirmed = row.text(0).isEmpty() ? new Lsn(0) : Lsn.parse(row.text(0));
                    return new State(
                            confirmed,
                            row.flag(1) || row.text(0).isEmpty(),
                            row.number(2),
                            row.text(6),
                            row.number(3),
                            row.number(4),
                            row.flag(7));
                });
    }

    /** Its state once nobody reads it. The caller holds the pipeline's lock, so a reader of this pipeline is a leftover. */
    Optional<State> claim() {
        for (int tries = 1; ; tries++) {
            Optional<State> state = state();
            if (state.isEmpty() || state.get().reader == 0) {
                return state;
            }
            State busy = state.get();
            boolean leftover = busy.application.equals(application(names));
            if (tries == RELEASE_TRIES) {
                String problem = this + " is in use by process " + busy.reader + " (" + busy.application + ").";
                throw leftover
                        ? new Problem.Outage(problem, null)
                        : new Problem.Refusal(problem + " Stop that reader, or set slot.name to a free name.");
            }
            if (leftover) {
                server.rows("SELECT pg_terminate_backend(" + busy.reader + ")");
            }
            Pause.millis(RELEASE_PAUSE_MILLIS);
        }
    }

    /** Waits for every open transaction to end, and returns where the stream begins. */
    Lsn create() {
        LOG.info(
                "Creating replication slot {}; PostgreSQL first waits for its open transactions to end.", names.slot());
        return server.use(connection -> {
            // From 17 on, a standby with sync_replication_slots keeps a copy of a failover slot.
            String failover = connection.getMetaData().getDatabaseMajorVersion() >= 17
                            && !server.facts().standby()
                    ? ", failover => true"
                    : "";
            String sql = "SELECT lsn FROM pg_create_logical_replication_slot(" + Sql.text(names.slot()) + ", 'pgoutput'"
                    + failover + ")";
            return Lsn.parse(holding(connection, sql).get(0).text(0));
        });
    }

    /** Whether decoding from the slot meets the very commit that this position follows. It leaves the slot as it is. */
    boolean holds(LogPosition position, Publications publications) {
        Instant committed = position.committed();
        if (committed == null) {
            return false;
        }
        String sql = "SELECT encode(data, 'hex') FROM pg_logical_slot_peek_binary_changes(" + Sql.text(names.slot())
                + ", " + Sql.text(position.lsn().toString())
                + ", NULL, 'proto_version', '1', 'messages', 'true', 'publication_names', "
                + Sql.text(publications.names()) + ") WHERE lsn = "
                + Sql.text(position.lsn().toString()) + " AND get_byte(data, 0) = ascii('C')";
        return server.use(connection -> holding(connection, sql)).stream()
                .map(row -> PgOutput.parse(ByteBuffer.wrap(HexFormat.of().parseHex(row.text(0)))))
                .anyMatch(new Message.Commit(position.lsn(), committed)::equals);
    }

    /**
     * Runs a query that takes the slot. Its session may outlive this process, and a successor must know it for a
     * leftover.
     */
    private List<Cells> holding(Connection connection, String sql) throws SQLException {
        Server.rows(connection, "SET application_name = " + Sql.text(application(names)));
        List<Cells> rows = server.patiently(connection, waiting -> Server.rows(connection, sql));
        Server.rows(connection, "RESET application_name");
        return rows;
    }

    void drop() {
        server.rows("SELECT pg_drop_replication_slot(" + Sql.text(names.slot()) + ")");
    }

    @Override
    public String toString() {
        return "Replication slot " + names.slot() + " on " + server;
    }
}
