package io.lockstep.telemetry.sample;

import static io.lockstep.writer.sql.Sql.literal;
import static io.lockstep.writer.sql.Sql.quote;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.protobuf.ByteString;
import io.lockstep.config.TelemetryConfig;
import io.lockstep.config.TelemetryConfig.Routing;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.telemetry.block.ArrowBlock;
import io.lockstep.telemetry.block.BlockWriter;
import io.lockstep.telemetry.store.TelemetryStore;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Optional;

/**
 * Writes samples to ClickHouse, so that a restart neither loses nor repeats a call. An interval's snapshot is saved
 * first, beside the one before it. Its samples follow in one insert, and the snapshot counts once they are there.
 */
final class StoredSamples implements SampleSink {
    private static final ObjectMapper JSON = new ObjectMapper();

    private final TelemetryStore store;
    private final TableId samples;
    private final TableId snapshots;
    private final String instance;
    private long sequence;

    StoredSamples(TelemetryStore store, Routing routing, String instance) {
        this.store = store;
        this.samples = requireNonNull(routing.routes().get(TelemetryConfig.SAMPLES_FORMAT));
        this.snapshots = routing.snapshots();
        this.instance = instance;
    }

    @Override
    public Optional<StatementSnapshot> restore() {
        String own = " WHERE instance = " + literal(instance);
        String sql = "SELECT sequence, snapshot FROM " + quote(snapshots) + " FINAL" + own
                + " AND (samples = 0 OR ts IN (SELECT ts FROM " + quote(samples) + own
                + " AND ts IN (SELECT ts FROM " + quote(snapshots) + own + "))) ORDER BY sequence DESC LIMIT 1";
        return store.rows(sql, snapshots, samples).stream().findFirst().map(saved -> {
            try {
                sequence = Long.parseLong(saved.get(0));
                return JSON.readValue(saved.get(1), StatementSnapshot.class);
            } catch (JsonProcessingException e) {
                throw new Problem.Refusal("The snapshot in " + snapshots + " is unreadable. Truncate that table.", e);
            }
        });
    }

    @Override
    public List<Pending> prepare(StatementSnapshot snapshot, List<SampleRow> rows) {
        long number = sequence + 1;
        ArrowBlock saved = new BlockWriter<StatementSnapshot>()
                .time("ts", StatementSnapshot::at)
                .text("instance", any -> instance)
                .number("slot", any -> number % 2)
                .number("sequence", any -> number)
                .number("samples", any -> rows.size())
                .text("snapshot", StoredSamples::json)
                .write(List.of(snapshot));
        List<Pending> steps = List.of(
                insert(snapshots, saved), insert(samples, SampleRow.writer().write(rows)));
        sequence = number;
        return steps;
    }

    private Pending insert(TableId table, ArrowBlock block) {
        return new Pending(block.bytes().size(), () -> store.insert(table, block, ByteString.EMPTY));
    }

    private static String json(StatementSnapshot snapshot) {
        try {
            return JSON.writeValueAsString(snapshot);
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }
}
