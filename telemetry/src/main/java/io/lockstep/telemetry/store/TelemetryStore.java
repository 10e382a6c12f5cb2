package io.lockstep.telemetry.store;

import com.dynatrace.hash4j.hashing.HashStream128;
import com.dynatrace.hash4j.hashing.Hashing;
import com.google.protobuf.ByteString;
import io.lockstep.config.ClickHouseSettings;
import io.lockstep.config.TelemetryConfig.Routing;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.telemetry.block.ArrowBlock;
import io.lockstep.telemetry.block.BadBlock;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.client.ClickHouseErrors;
import io.lockstep.writer.client.StatementRejected;
import io.micrometer.core.instrument.MeterRegistry;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Inserts into telemetry's tables, safe from any thread. A call returns once ClickHouse has the rows, and a repeated
 * one stores nothing. It throws a {@link BadBlock} if the data is at fault, and else a {@link Problem}.
 */
public final class TelemetryStore implements AutoCloseable {
    private static final int SLICE_BYTES = 16 << 10;

    private final ClickHouseSettings settings;
    private final Routing routing;
    private final MeterRegistry metrics;
    private @Nullable Connected connected;

    private record Connected(ClickHouse clickHouse, TelemetryTables tables) {}

    /** Connects when it is first used, so that the process starts during an outage. */
    public TelemetryStore(ClickHouseSettings settings, Routing routing, MeterRegistry metrics) {
        this.settings = settings;
        this.routing = routing;
        this.metrics = metrics;
    }

    public static Set<TableId> tables(Routing routing) {
        return TelemetryLayout.byTable(routing).keySet();
    }

    /** A deduplication token: a 128-bit hash of these bytes. */
    public static String token(ByteString... parts) {
        HashStream128 hash = Hashing.xxh3_128().hashStream();
        byte[] slice = new byte[SLICE_BYTES];
        for (ByteString part : parts) {
            for (ByteBuffer rest = part.asReadOnlyByteBuffer(); rest.hasRemaining(); ) {
                int length = Math.min(slice.length, rest.remaining());
                rest.get(slice, 0, length);
                hash.putBytes(slice, 0, length);
            }
        }
        return HexFormat.of().formatHex(hash.get().toByteArray());
    }

    /** Connects, and creates all tables. */
    public void prepare() {
        TelemetryTables tables = connected().tables;
        tables(routing).forEach(table -> tables.holding(table, Map.of()));
    }

    /** The origin tells this block from another with the same bytes. */
    public void insert(TableId table, ArrowBlock block, ByteString origin) {
        if (block.rows() == 0) {
            return;
        }
        String token = token(block.bytes(), origin);
        try {
            write(table, block.rows(), server -> {
                String into = BlockInsert.of(table, block.columns(), server.tables.holding(table, block.columns()));
                server.clickHouse.insertAs("ArrowStream", table, into, token, body(block.bytes()));
            });
        } catch (StatementRejected rejected) {
            throw ClickHouseErrors.arisesInView(rejected)
                    ? refusal(table, rejected)
                    : new BadBlock(String.valueOf(rejected.getMessage()));
        } catch (Problem.Outage outage) {
            throw ClickHouseErrors.arisesInArrowData(outage)
                    ? new BadBlock(String.valueOf(outage.getMessage()).replace("cannot serve now", "refused the block"))
                    : outage;
        }
    }

    /** Inserts RowBinary rows with the columns of {@link TelemetryLayout#LOGS} into the default table. */
    public void insertLogs(ByteString rows, int count, String token) {
        TableId table = routing.defaultTable();
        try {
            write(table, count, server -> {
                server.tables.holding(table, Map.of());
                server.clickHouse.insert(table, TelemetryLayout.LOGS.columns(), token, body(rows));
            });
        } catch (StatementRejected rejected) {
            throw refusal(table, rejected);
        }
    }

    /** A small result of a query on these tables. */
    public List<List<String>> rows(String sql, TableId... tables) {
        Connected server = connected();
        for (TableId table : tables) {
            server.tables.forget(table);
            server.tables.holding(table, Map.of());
        }
        try {
            return server.clickHouse.rows(sql);
        } catch (StatementRejected rejected) {
            throw refusal(tables[0], rejected);
        }
    }

    @Override
    public synchronized void close() {
        if (connected != null) {
            connected.clickHouse.close();
        }
    }

    /** Only a second refusal counts, since the table may have been dropped or altered since it was last looked at. */
    private void write(TableId table, long rows, Consumer<Connected> insert) {
        Connected server = connected();
        try {
            insert.accept(server);
        } catch (StatementRejected | BadBlock perhapsStale) {
            server.tables.forget(table);
            insert.accept(server);
        }
        metrics.counter("lockstep.telemetry.rows", "table", table.toString()).increment((double) rows);
    }

    private synchronized Connected connected() {
        if (connected == null) {
            ClickHouse clickHouse = new ClickHouse(settings, "lockstep-telemetry", () -> {});
            connected = new Connected(
                    clickHouse,
                    new TelemetryTables(
                            clickHouse, TelemetryLayout.byTable(routing), routing.retention(), settings.cluster()));
        }
        return connected;
    }

    /** ByteString's own writeTo would copy all of it first. */
    private static ClickHouse.Body body(ByteString bytes) {
        return out -> bytes.newInput().transferTo(out);
    }

    private static Problem refusal(TableId table, StatementRejected rejected) {
        return new Problem.Refusal(
                rejected.getMessage() + " Correct " + table + " or the materialized views on it.", rejected);
    }
}
