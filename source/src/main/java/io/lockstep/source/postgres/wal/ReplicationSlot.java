package io.lockstep.source.postgres.wal;

import io.lockstep.model.Problem;
import io.lockstep.model.SourceState;
import io.lockstep.source.postgres.catalog.PostgresState;
import io.lockstep.source.postgres.catalog.Publications;
import io.lockstep.source.postgres.connection.ObjectNames;
import io.lockstep.source.postgres.connection.PgSql;
import io.lockstep.source.postgres.connection.PostgresConnections;
import io.lockstep.source.postgres.connection.PostgresPause;
import io.lockstep.source.postgres.connection.TextRow;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The pipeline's replication slot: reads its state, creates it, takes it over from an earlier leader, and drops it. */
public record ReplicationSlot(PostgresConnections server, ObjectNames names) {
    private static final Logger LOG = LoggerFactory.getLogger(ReplicationSlot.class);
    private static final String KEY = "slot";
    private static final int RELEASE_TRIES = 100;
    private static final long RELEASE_PAUSE_MILLIS = 50;
    private static final String STATE = """
            SELECT confirmed_flush_lsn, wal_status = 'lost' OR restart_lsn IS NULL OR to_jsonb(s) ->> 'invalidation_reason' <> '',
                active_pid, catalog_xmin, %s - restart_lsn,
                database = current_database() AND plugin = 'pgoutput',
                (SELECT application_name FROM pg_stat_activity WHERE pid = active_pid),
                to_jsonb(s) ->> 'synced' = 'true' AND pg_is_in_recovery()
            FROM pg_replication_slots s WHERE slot_name =\s""";
    private static final String COMMIT_AT = """
            SELECT encode(data, 'hex') FROM pg_logical_slot_peek_binary_changes(%1$s, %2$s, NULL, 'proto_version', '1',
                'messages', 'true', 'publication_names', %3$s) WHERE lsn >= %2$s AND get_byte(data, 0) = ascii('C')""";

    /**
     * The slot at one moment.
     *
     * @param confirmed it sends no transaction that committed before this
     * @param reader the process that reads it, or zero
     * @param catalogXmin no older transaction has changed the catalog after {@code confirmed}
     * @param standbyCopy whether it is a standby's copy of the primary's slot, which cannot be read before a promotion
     */
    public record SlotState(
            Lsn confirmed,
            boolean lost,
            long reader,
            String application,
            long catalogXmin,
            long retainedBytes,
            boolean standbyCopy) {}

    /**
     * What the source state records about the slot, since a slot does not show who created it or on which server.
     *
     * @param started the start time of the server on which the saved position was read
     * @param heldUntil the LSN that a position must lie after to be confirmed; 0 unless commits were lost
     */
    public record SavedSlot(String slot, String started, boolean standby, long heldUntil) {
        /** Empty before a first start, and in format 1. */
        public static Optional<SavedSlot> read(Map<String, String> state) {
            return Optional.ofNullable(state.get(KEY)).map(json -> PostgresState.parse(KEY, json, SavedSlot.class));
        }
    }

    public SourceState toSave(Lsn heldUntil) {
        PostgresConnections.Instance instance = server.instance();
        SavedSlot saved = new SavedSlot(names.slot(), instance.started(), instance.standby(), heldUntil.value());
        return new SourceState(Map.of(KEY, PostgresState.print(saved)), Set.of());
    }

    /** Refuses another consumer's slot. If no slot is saved (format 1, or a takeover), {@code resuming} decides. */
    public void requireOwn(Publications publications, Map<String, String> state, boolean resuming) {
        boolean recorded = SavedSlot.read(state)
                .map(saved -> saved.slot.equals(names.slot()))
                .orElse(resuming);
        if (!recorded && !names.hasUsualSlot() && !publications.claimsSlot()) {
            throw new Problem.Refusal(this + " was not made by the pipeline '" + names.pipeline()
                    + "', and may hold changes that another consumer has yet to read."
                    + " Set slot.name to a free name. If nobody needs it, drop it: SELECT pg_drop_replication_slot("
                    + PgSql.text(names.slot()) + ");");
        }
    }

    public Optional<SlotState> state() {
        String sql = STATE.formatted(PostgresConnections.LOG_END) + PgSql.text(names.slot());
        return server.rows(sql).stream().findFirst().map(this::state);
    }

    private SlotState state(TextRow row) {
        if (!row.flag(5)) {
            throw new Problem.Refusal(this + " belongs to another database or plug-in. Set slot.name to a free name.");
        }
        Lsn confirmed = row.text(0).isEmpty() ? new Lsn(0) : Lsn.parse(row.text(0));
        boolean lost = row.flag(1) || row.text(0).isEmpty();
        return new SlotState(confirmed, lost, row.number(2), row.text(6), row.number(3), row.number(4), row.flag(7));
    }

    /** Waits until nobody reads it. The caller holds the pipeline's lock, so a reader of this pipeline is stale. */
    public Optional<SlotState> claim() {
        for (int tries = 1; ; tries++) {
            Optional<SlotState> state = state();
            if (state.isEmpty() || state.get().reader == 0) {
                return state;
            }
            SlotState busy = state.get();
            boolean stale = busy.application.equals(names.application());
            if (tries == RELEASE_TRIES) {
                String problem = this + " is in use by process " + busy.reader + " (" + busy.application + ").";
                throw stale
                        ? new Problem.Outage(problem, null)
                        : new Problem.Refusal(problem + " Stop that reader, or set slot.name to a free name.");
            }
            if (stale) {
                server.rows("SELECT pg_terminate_backend(" + busy.reader + ")");
            }
            PostgresPause.millis(RELEASE_PAUSE_MILLIS);
        }
    }

    /** Waits for every open transaction to end, and returns where the stream begins. */
    public Lsn create() {
        LOG.info(
                "Creating replication slot {}; PostgreSQL first waits for its open transactions to end.", names.slot());
        return server.use(connection -> {
            // From 17 on, a standby with sync_replication_slots keeps a copy of a failover slot.
            boolean from17 = connection.getMetaData().getDatabaseMajorVersion() >= 17;
            String failover = from17 && !server.instance().standby() ? ", failover => true" : "";
            String sql = "SELECT lsn FROM pg_create_logical_replication_slot(" + PgSql.text(names.slot())
                    + ", 'pgoutput'" + failover + ")";
            return Lsn.parse(queryWithSlot(connection, sql).get(0).text(0));
        });
    }

    /**
     * Whether decoding from the slot meets the commit that this position follows, or that of the transaction which it
     * lies in. It does not advance the slot.
     */
    public boolean hasCommit(WalPosition position, Publications publications) {
        Lsn within = position.within();
        Instant committed = within == null ? position.committed() : position.withinCommitted();
        if (committed == null) {
            return false;
        }
        // Decoding stops after the first record that ends here or later.
        String lsn = PgSql.text((within == null ? position.lsn() : new Lsn(within.value() + 1)).toString());
        String sql = COMMIT_AT.formatted(PgSql.text(names.slot()), lsn, PgSql.text(publications.names()));
        return server.use(connection -> queryWithSlot(connection, sql)).stream()
                .map(row -> PgOutputParser.parse(ByteBuffer.wrap(HexFormat.of().parseHex(row.text(0)))))
                .anyMatch(message -> message instanceof WalMessage.CommitMessage commit
                        && commit.committed().equals(committed)
                        && (within != null || commit.end().equals(position.lsn())));
    }

    /** Runs a query that takes the slot. Its session may outlive this process, so it gets the pipeline's name. */
    private List<TextRow> queryWithSlot(Connection connection, String sql) throws SQLException {
        PostgresConnections.rows(connection, "SET application_name = " + PgSql.text(names.application()));
        List<TextRow> rows = server.watched(connection, waiting -> PostgresConnections.rows(connection, sql));
        PostgresConnections.rows(connection, "RESET application_name");
        return rows;
    }

    public void drop() {
        server.rows("SELECT pg_drop_replication_slot(" + PgSql.text(names.slot()) + ")");
    }

    @Override
    public String toString() {
        return "Replication slot " + names.slot() + " on " + server;
    }
}
