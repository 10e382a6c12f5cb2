package io.lockstep.telemetry.otlp;

import com.google.common.base.Suppliers;
import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import io.grpc.Status;
import io.lockstep.config.TelemetryConfig.Routing;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.telemetry.block.ArrowBlock;
import io.lockstep.telemetry.block.BadBlock;
import io.lockstep.telemetry.store.TelemetryLayout;
import io.lockstep.telemetry.store.TelemetryStore;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.opentelemetry.proto.common.v1.AnyValue;
import io.opentelemetry.proto.common.v1.KeyValue;
import io.opentelemetry.proto.logs.v1.LogRecord;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Stores each record of an export in the table of its route, and returns only if ClickHouse has them all. Else it throws
 * a gRPC status: UNAVAILABLE if a retry could store more, and only then the fault of a block, whose fellows are stored.
 */
public final class ExportRouter {
    /** Where the rows of the default table are cut into inserts. A retry cuts them at the same places. */
    private static final int INSERT_BYTES = 1 << 20;

    /** What all exports may take beside their own bytes. One that needs more runs alone. */
    private static final int DECODING_BYTES = 32 << 20;

    /** Text is held as characters, as bytes and as a part of a row. */
    private static final int COPIES = 6;

    private final Semaphore decoding = new Semaphore(DECODING_BYTES, true);
    private final Routing routing;
    private final int maxBlockBytes;
    private final TelemetryStore store;
    private final MeterRegistry metrics;
    private final Counter rejected;

    public ExportRouter(Routing routing, int maxBlockBytes, TelemetryStore store, MeterRegistry metrics) {
        this.routing = routing;
        this.maxBlockBytes = maxBlockBytes;
        this.store = store;
        this.metrics = metrics;
        this.rejected = metrics.counter("lockstep.telemetry.rejected.records");
    }

    void exportJson(byte[] request) {
        export(withMemory((long) COPIES * request.length, () -> OtlpJson.toProtobuf(request)));
    }

    void export(byte[] request) {
        ExportReader reader = new ExportReader(request, maxBlockBytes);
        Delivery delivery =
                withMemory(COPIES * reader.largestRecord() + 2L * INSERT_BYTES, () -> deliver(request, reader));
        BadBlock first = delivery.firstBad;
        if (first != null) {
            rejected.increment(delivery.bad);
            throw (first.tooLarge() ? Status.RESOURCE_EXHAUSTED : Status.INVALID_ARGUMENT)
                    .withDescription("Refused " + delivery.bad + " of " + delivery.records
                            + " records, and stored the rest. Record " + delivery.firstBadRecord + ": "
                            + first.getMessage())
                    .asRuntimeException();
        }
    }

    private Delivery deliver(byte[] request, ExportReader reader) {
        Delivery delivery = new Delivery(request);
        try {
            reader.read(delivery::route);
            delivery.flush();
            return delivery;
        } catch (Problem outage) {
            throw Status.UNAVAILABLE.withDescription(outage.getMessage()).asRuntimeException();
        }
    }

    private <T> T withMemory(long bytes, Supplier<T> work) {
        int permits = (int) Math.min(DECODING_BYTES, bytes);
        decoding.acquireUninterruptibly(permits);
        try {
            return work.get();
        } finally {
            decoding.release(permits);
        }
    }

    private static Optional<String> attribute(List<KeyValue> attributes, String key) {
        return attributes.stream()
                .filter(attribute -> attribute.getKey().equals(key))
                .map(KeyValue::getValue)
                .map(ExportRouter::text)
                .findFirst();
    }

    private static String text(AnyValue value) {
        return value.hasIntValue() ? Long.toString(value.getIntValue()) : value.getStringValue();
    }

    /** One export on its way. */
    private final class Delivery {
        private final Supplier<String> digest;
        private final long nowNanos = TimeUnit.MILLISECONDS.toNanos(System.currentTimeMillis());
        private final LogRows rows = new LogRows();
        private int waitingRows;
        private int records;
        private int bad;
        private int firstBadRecord;
        private @Nullable BadBlock firstBad;

        Delivery(byte[] request) {
            digest = Suppliers.memoize(() -> TelemetryStore.token(UnsafeByteOperations.unsafeWrap(request)));
        }

        void route(ExportReader.Entry entry) {
            records++;
            Optional<String> own = attribute(entry.record().getAttributesList(), OtlpLogs.FORMAT);
            String format = own.or(() -> attribute(entry.scope().getAttributesList(), OtlpLogs.FORMAT))
                    .or(() -> attribute(entry.resource().getAttributesList(), OtlpLogs.FORMAT))
                    .orElse("");
            TableId table = routing.routes().get(format);
            // A sender of blocks may also send ordinary records under the same resource.
            if (table == null || (own.isEmpty() && !entry.record().getBody().hasBytesValue())) {
                rows.write(entry, format, nowNanos);
                waitingRows++;
                if (rows.size() >= INSERT_BYTES) {
                    flush();
                }
                return;
            }
            try {
                insertBlock(table, entry);
            } catch (BadBlock refusal) {
                if (bad++ == 0) {
                    firstBad = refusal;
                    firstBadRecord = records;
                }
            }
        }

        void flush() {
            if (waitingRows > 0) {
                store.insertLogs(rows.take(), waitingRows, digest.get() + ":" + records);
                count(routing.defaultTable(), waitingRows);
                waitingRows = 0;
            }
        }

        private void insertBlock(TableId table, ExportReader.Entry entry) {
            LogRecord record = entry.record();
            ArrowBlock block = ArrowBlock.of(record.getBody().getBytesValue(), maxBlockBytes);
            Optional<String> stated = attribute(record.getAttributesList(), OtlpLogs.ROWS);
            if (!block.ended() && !stated.equals(Optional.of(Long.toString(block.rows())))) {
                throw new BadBlock("The Arrow stream may have been cut short. End it with its marker, or state its"
                        + " rows in " + OtlpLogs.ROWS + ".");
            }
            // A block with times is known by its bytes and its sender, however a collector batches it on a retry.
            ByteString origin = block.columns().containsKey(TelemetryLayout.TIME)
                    ? entry.resource().getAttributesList().stream()
                            .sorted(Comparator.comparing(KeyValue::getKey))
                            .map(KeyValue::toByteString)
                            .reduce(ByteString.EMPTY, ByteString::concat)
                    : ByteString.copyFromUtf8(digest.get() + ":" + records);
            store.insert(table, block, origin);
            count(table, 1);
        }

        private void count(TableId table, int stored) {
            metrics.counter("lockstep.telemetry.records", "table", table.toString())
                    .increment(stored);
        }
    }
}
