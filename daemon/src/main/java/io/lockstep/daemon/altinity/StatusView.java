package io.lockstep.daemon.altinity;

import static io.lockstep.writer.sql.Sql.literal;
import static io.lockstep.writer.sql.Sql.quote;
import static java.util.stream.Collectors.joining;

import io.lockstep.config.Config;
import io.lockstep.config.Takeover;
import io.lockstep.engine.status.Status;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.model.concurrent.Threads;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.client.StatementRejected;
import io.lockstep.writer.table.ClickHouseDdl;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.type.ReplicaColumn;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the {@code show_replica_status} view up to date. Altinity's reads an offset table that no longer moves, so it
 * is replaced by one over a table of Lockstep's own. A stopped process writes nothing there, and its lag grows.
 */
public final class StatusView implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(StatusView.class);
    private static final Duration INTERVAL = Duration.ofSeconds(2);
    private static final String OFFSET_COLUMNS = "id, offset_key, offset_val, record_insert_ts, record_insert_seq";
    private static final List<ReplicaColumn> COLUMNS = List.of(
            new ReplicaColumn("id", "String"),
            new ReplicaColumn("offset_key", "String"),
            new ReplicaColumn("offset_val", "String"),
            new ReplicaColumn("record_insert_ts", "DateTime"),
            new ReplicaColumn("record_insert_seq", "UInt64"));

    private final Config config;
    private final Supplier<Status> statuses;
    private final TableId table;
    private final ExecutorService thread = Executors.newSingleThreadExecutor(Threads.named("status-view"));
    private long written;

    /** Does nothing unless the configuration is Altinity's, with its offsets in a table. */
    public StatusView(Config config, Supplier<Status> statuses) {
        this.config = config;
        this.statuses = statuses;
        this.table = new TableId(config.settings().clickHouse().stateDatabase(), "replica_status");
        Takeover takeover = config.takeover();
        if (takeover != null && takeover.statusView() && takeover.offsets() instanceof Takeover.InTable offsets) {
            thread.execute(() -> maintain(offsets.table()));
        }
    }

    @Override
    public void close() {
        thread.shutdownNow();
    }

    private void maintain(TableId offsets) {
        try {
            while (true) {
                try {
                    awaitStatus();
                    write(offsets);
                } catch (Problem.Outage reportedByThePipeline) {
                    Threads.sleep(INTERVAL);
                }
            }
        } catch (CancellationException closed) {
            LOG.debug("show_replica_status is no longer kept");
        } catch (Problem | StatementRejected failure) {
            LOG.warn(
                    "Cannot keep show_replica_status up to date; replication goes on. Fix this and restart, or set"
                            + " replica.status.view to an empty text. {}",
                    failure.getMessage());
        }
    }

    private void write(TableId offsets) {
        try (ClickHouse clickHouse = new ClickHouse(config.settings().clickHouse())) {
            ClickHouseDdl ddl = new ClickHouseDdl(config.settings().layout().cluster());
            ReplicaTable.Engine engine =
                    new ReplicaTable.Engine("record_insert_ts", "", List.of("offset_key"), "", "", List.of());
            ddl.create(new ReplicaTable(table, "", COLUMNS, List.of(), engine, ""))
                    .run(clickHouse);
            insert(clickHouse);
            ddl.createDatabase(offsets.namespace()).run(clickHouse);
            boolean inherited =
                    clickHouse.value("EXISTS TABLE " + quote(offsets)).equals("1");
            ddl.view(new TableId(offsets.namespace(), "show_replica_status"), query(inherited ? offsets : null))
                    .run(clickHouse);
            while (true) {
                Threads.sleep(INTERVAL);
                insert(clickHouse);
            }
        }
    }

    /** Waits until this process is the leader and knows its position and lag. */
    private ReplicaStatus awaitStatus() {
        while (true) {
            Status status = statuses.get();
            if (status.state() != Status.State.STANDBY && status.position() != null && status.lag() != null) {
                return ReplicaStatus.of(config, status);
            }
            Threads.sleep(INTERVAL.dividedBy(4));
        }
    }

    private void insert(ClickHouse clickHouse) {
        ReplicaStatus status = awaitStatus();
        clickHouse.execute("INSERT INTO " + quote(table) + " (" + OFFSET_COLUMNS + ") SELECT " + literal(status.id())
                + ", " + literal(status.key()) + ", " + literal(status.value()) + ", now(), " + ++written);
    }

    /** Connectors that share the offset table and have not been taken over stay in the view. */
    private String query(@Nullable TableId offsets) {
        String rows = Stream.concat(Stream.of(table), Stream.ofNullable(offsets))
                .map(from -> "SELECT " + OFFSET_COLUMNS + " FROM " + quote(from))
                .collect(joining(" UNION ALL "));
        return """
                WITH toDateTime(if(JSONHas(offset_val, 'ts_sec'), JSONExtractInt(offset_val, 'ts_sec'),
                    intDiv(JSONExtractInt(offset_val, 'ts_usec'), 1000000))) AS source_time
                SELECT toInt32(now() - source_time) AS seconds_behind_source,
                    formatReadableTimeDelta(seconds_behind_source) AS duration_behind_source,
                    toTimeZone(source_time, 'UTC') AS utc_time, source_time AS local_time, %s
                FROM (%s)
                ORDER BY offset_key, record_insert_ts DESC, source_time DESC LIMIT 1 BY offset_key""".formatted(OFFSET_COLUMNS, rows);
    }
}
