package io.lockstep.connect.sink.state;

import static io.lockstep.writer.sql.Sql.literal;
import static io.lockstep.writer.sql.Sql.quote;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.lockstep.config.ClickHouseSettings;
import io.lockstep.config.Settings;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.table.ClickHouseDdl;
import io.lockstep.writer.table.ReplicaCatalog;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.type.ReplicaColumn;
import io.lockstep.writer.type.RowBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/**
 * The table in which all sinks of one state database keep what their tasks share, as JSON values. Of the entries with one
 * kind, key and number, the highest revision counts. Safe from any thread.
 */
public final class SinkState implements AutoCloseable {
    /** The names are stored. All but events and tables expire after a week. */
    public enum Kind {
        /** A {@link TableEvent}, by its number. */
        EVENT,
        /** The source table of a replica table. */
        TABLE,
        /** A {@link PartitionState}, by its partition and offset. */
        PARTITION,
        /** The {@link PartitionState} behind which a table's repeated records were skipped. */
        REPEAT,
        /** The large values of a row whose key has changed. */
        MOVED,
        /** A claim to the {@link DdlLock}. */
        LOCK
    }

    public record Item(String key, long number, long revision, Object value) {}

    private static final ObjectMapper JSON = new ObjectMapper();
    private static final List<ReplicaColumn> WRITTEN = List.of(
            new ReplicaColumn("kind", "String"),
            new ReplicaColumn("key", "String"),
            new ReplicaColumn("number", "UInt64"),
            new ReplicaColumn("revision", "UInt64"),
            new ReplicaColumn("value", "String"));

    private final ClickHouse clickHouse;
    private final TableId table;

    /** Connects, and creates the table if it is missing. */
    public SinkState(Settings all) {
        ClickHouseSettings settings = all.clickHouse();
        clickHouse = new ClickHouse(settings, "lockstep-sink-state", () -> {});
        table = new TableId(settings.stateDatabase(), "sink_state");
        try {
            if (new ReplicaCatalog(clickHouse).uuid(table).isEmpty()) {
                create(new ClickHouseDdl(settings.cluster()), all.layout().fsync());
            }
        } catch (RuntimeException failure) {
            clickHouse.close();
            throw failure;
        }
    }

    private void create(ClickHouseDdl ddl, boolean fsync) {
        List<ReplicaColumn> columns = new ArrayList<>(WRITTEN);
        columns.add(new ReplicaColumn("saved", "DateTime").defaulting("now()"));
        ReplicaTable.Engine engine = new ReplicaTable.Engine(
                "revision",
                "",
                List.of("kind", "key", "number"),
                "",
                "saved + INTERVAL 7 DAY WHERE kind NOT IN ('EVENT', 'TABLE')",
                List.of("fsync_after_insert = " + (fsync ? 1 : 0)));
        ddl.createDatabase(table.namespace()).run(clickHouse);
        ddl.create(new ReplicaTable(table, "", columns, List.of(), engine, "")).run(clickHouse);
    }

    /** A connection with no fence, for reading. */
    public ClickHouse clickHouse() {
        return clickHouse;
    }

    public void save(Kind kind, List<Item> items) {
        RowBuffer rows = new RowBuffer();
        for (Item item : items) {
            rows.string(kind.name());
            rows.string(item.key());
            rows.number(item.number(), Long.BYTES);
            rows.number(item.revision(), Long.BYTES);
            rows.string(json(item.value()));
        }
        if (!items.isEmpty()) {
            clickHouse.insert(table, WRITTEN, UUID.randomUUID().toString(), rows::writeTo);
        }
    }

    /** {@code rest} is a SQL condition on the table's columns, and may go on with an order and a limit. */
    public <T> List<T> load(Kind kind, String rest, Class<T> type) {
        List<T> values = new ArrayList<>();
        for (String json : clickHouse.column(
                "SELECT value FROM " + quote(table) + " FINAL WHERE kind = " + literal(kind.name()) + " AND " + rest)) {
            try {
                values.add(JSON.readValue(json, type));
            } catch (JsonProcessingException unreadable) {
                throw new Problem.Halt(
                        "ClickHouse's " + table
                                + " has an entry that this version of the sink cannot read. Install the version that wrote it.",
                        unreadable);
            }
        }
        return values;
    }

    public static String json(Object value) {
        return JSON.valueToTree(value).toString();
    }

    @Override
    public void close() {
        clickHouse.close();
    }
}
