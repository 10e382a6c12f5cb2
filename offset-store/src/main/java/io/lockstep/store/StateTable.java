package io.lockstep.store;

import static io.lockstep.writer.sql.Sql.literal;
import static io.lockstep.writer.sql.Sql.quote;

import io.lockstep.config.Settings;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.table.ClickHouseDdl;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.type.ReplicaColumn;
import io.lockstep.writer.type.RowBuffer;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;

/**
 * A pipeline's keys and values in ClickHouse. Each write is one insert, and so atomic. A leader begins by writing all
 * of them under a new epoch, and only the highest epoch is read: what a deposed leader still writes counts for nothing.
 */
final class StateTable {
    /** Every claim writes it, and nothing else does. */
    static final String FORMAT_KEY = "format";

    private static final int SEQUENCE_BITS = 40;
    private static final List<ReplicaColumn> COLUMNS = List.of(
            new ReplicaColumn("pipeline", "String"),
            new ReplicaColumn("key", "String"),
            new ReplicaColumn("value", "String"),
            new ReplicaColumn("saved_at", "DateTime('UTC')"),
            new ReplicaColumn("version", "UInt64"),
            new ReplicaColumn("erased", "UInt8"));

    private final ClickHouse clickHouse;
    private final Settings settings;
    private final TableId name;
    private long version;
    private long claimed;
    private long acknowledged;

    StateTable(ClickHouse clickHouse, Settings settings) {
        this.clickHouse = clickHouse;
        this.settings = settings;
        this.name = new TableId(settings.clickHouse().stateDatabase(), "state");
    }

    /** Empty if the pipeline has never run. */
    Map<String, String> read() {
        Map<String, String> entries = new HashMap<>();
        if (!exists()) {
            return entries;
        }

        List<List<String>> rows = clickHouse.rows("SELECT key, value, version FROM " + quote(name)
                + " FINAL WHERE pipeline = " + literal(settings.name()));
        version =
                rows.stream().mapToLong(row -> Long.parseLong(row.get(2))).max().orElse(0);
        rows.stream()
                .filter(row -> Long.parseLong(row.get(2)) >> SEQUENCE_BITS == version >> SEQUENCE_BITS)
                .forEach(row -> entries.put(row.get(0), row.get(1)));
        // Without the write that began the epoch, these are what a leader added to a table that had been emptied.
        return entries.containsKey(FORMAT_KEY) ? entries : new HashMap<>();
    }

    /** Begins the next epoch with these entries. */
    void claim(Map<String, String> entries) {
        if (!exists()) {
            ClickHouseDdl ddl = new ClickHouseDdl(settings.layout().cluster());
            ReplicaTable.Engine engine = new ReplicaTable.Engine(
                    "version",
                    "erased",
                    List.of("pipeline", "key"),
                    "",
                    "",
                    List.of("fsync_after_insert = " + (settings.layout().fsync() ? 1 : 0)));
            ddl.createDatabase(name.namespace()).run(clickHouse);
            ddl.create(new ReplicaTable(name, "", COLUMNS, List.of(), engine, ""))
                    .run(clickHouse);
        }
        version = ((version >> SEQUENCE_BITS) + 1) << SEQUENCE_BITS;
        insert(entries, Set.of());
        claimed = version;
    }

    /** On top of a restored or emptied table, a position would vouch for edits that are gone. */
    void write(Map<String, String> written, Set<String> erased) {
        String whole = clickHouse.value(
                "SELECT max(version) >= " + acknowledged + " AND maxIf(version, key = " + literal(FORMAT_KEY) + ") >= "
                        + claimed + " FROM " + quote(name) + " WHERE pipeline = " + literal(settings.name()));
        if (!whole.equals("1")) {
            throw new Problem.Outage(
                    name + " has lost what was saved, as in a restore. Going on from the state that it has.", null);
        }
        insert(written, erased);
    }

    private void insert(Map<String, String> written, Set<String> erased) {
        version++;
        RowBuffer rows = new RowBuffer();
        written.forEach((key, value) -> row(key, value, false, rows));
        erased.forEach(key -> row(key, "", true, rows));
        clickHouse.insert(name, COLUMNS, UUID.randomUUID().toString(), rows::writeTo);
        acknowledged = version;
    }

    List<String> pipelines() {
        return exists() ? clickHouse.column("SELECT DISTINCT pipeline FROM " + quote(name)) : List.of();
    }

    void remove() {
        new ClickHouseDdl(settings.layout().cluster())
                .alter(name, "DELETE WHERE pipeline = " + literal(settings.name()))
                .run(clickHouse);
    }

    long epoch() {
        return version >> SEQUENCE_BITS;
    }

    private boolean exists() {
        return clickHouse.value("EXISTS TABLE " + quote(name)).equals("1");
    }

    private void row(String key, String value, boolean erased, RowBuffer rows) {
        rows.string(settings.name());
        rows.string(key);
        rows.string(value);
        rows.number(Instant.now().getEpochSecond(), 4);
        rows.number(version, 8);
        rows.number(erased ? 1 : 0, 1);
    }
}
