package io.lockstep.telemetry.otlp;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.google.protobuf.ByteString;
import io.lockstep.telemetry.block.ArrowBlock;
import io.lockstep.telemetry.block.BadBlock;
import io.lockstep.telemetry.block.BlockWriter;
import io.opentelemetry.proto.collector.logs.v1.ExportLogsServiceRequest;
import io.opentelemetry.proto.common.v1.KeyValue;
import io.opentelemetry.proto.logs.v1.LogRecord;
import io.opentelemetry.proto.logs.v1.ResourceLogs;
import io.opentelemetry.proto.logs.v1.ScopeLogs;
import io.opentelemetry.proto.resource.v1.Resource;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowStreamReader;
import org.junit.jupiter.api.Test;

/** Seeded properties of the readers and the writer. */
class WireFormatsTest {
    private static final byte[] JSON = """
            {"resourceLogs":[{"resource":{"attributes":[{"key":"k","value":{"intValue":"7"}}]},"scopeLogs":[{"scope":
            {"name":"s"},"logRecords":[{"timeUnixNano":"1","severityNumber":9,"spanId":"0102030405060708","flags":1,
            "body":{"bytesValue":"AAEC"}},{"body":{"arrayValue":{"values":[{"boolValue":true}]}}}]}]}]}""".getBytes(UTF_8);

    private final Random random = new Random(21);

    @Test
    void damagedInputIsReadOrRefusedWithAReason() {
        byte[] block =
                TestBlock.events(1).dictionary("app", "a").list("names", "x").bytes(2);
        assertThat(failures(block, bytes -> ArrowBlock.of(ByteString.copyFrom(bytes), 1 << 20)))
                .isNotEmpty()
                .allMatch(BadBlock.class::isInstance);
        assertThat(failures(JSON, OtlpJson::toProtobuf)).isNotEmpty().allMatch(failure -> failure.getMessage()
                .startsWith("INVALID_ARGUMENT"));
        assertThat(failures(OtlpJson.toProtobuf(JSON), bytes -> new ExportReader(bytes, 1 << 20).read(entry -> {})))
                .isNotEmpty()
                .allMatch(failure -> failure.getMessage().startsWith("INVALID_ARGUMENT"));
    }

    @Test
    void recordsAreThoseThatProtobufItselfFinds() throws IOException {
        byte[] request = OtlpJson.toProtobuf(JSON);
        ResourceLogs whole = ExportLogsServiceRequest.parseFrom(request).getResourceLogs(0);
        ScopeLogs scope = whole.getScopeLogs(0);
        List<ExportReader.Entry> entries = new ArrayList<>();
        new ExportReader(request, 1 << 20).read(entries::add);
        assertThat(entries)
                .hasSize(2)
                .isEqualTo(scope.getLogRecordsList().stream()
                        .map(record -> new ExportReader.Entry(whole.getResource(), scope.getScope(), record))
                        .toList());
    }

    @Test
    void aSmallRequestThatWouldFillTheHeapGivesNoRecord() {
        LogRecord empty = LogRecord.getDefaultInstance();
        LogRecord crowded = LogRecord.newBuilder()
                .addAllAttributes(Collections.nCopies(50_000, KeyValue.getDefaultInstance()))
                .build();
        for (List<LogRecord> records : List.of(List.of(empty, crowded), Collections.nCopies(2000, empty))) {
            byte[] request = ExportLogsServiceRequest.newBuilder()
                    .addResourceLogs(ResourceLogs.newBuilder()
                            .setResource(Resource.newBuilder()
                                    .addAttributes(KeyValue.newBuilder().setKey("k".repeat(1000))))
                            .addScopeLogs(ScopeLogs.newBuilder().addAllLogRecords(records)))
                    .build()
                    .toByteArray();
            List<ExportReader.Entry> entries = new ArrayList<>();
            assertThatThrownBy(() -> new ExportReader(request, 1 << 20).read(entries::add))
                    .hasMessageStartingWith("RESOURCE_EXHAUSTED");
            assertThat(entries).isEmpty();
        }
    }

    @Test
    void blocksAreCutAtTheBudgetWithEveryRowOnce() throws IOException {
        for (int round = 0; round < 10; round++) {
            int budget = random.nextInt(5000, 50_000);
            List<String> rows = Stream.generate(() -> "é".repeat(random.nextInt(1 << random.nextInt(12))))
                    .limit(random.nextInt(500))
                    .toList();
            List<String> read = new ArrayList<>();
            for (ArrowBlock block :
                    new BlockWriter<String>().text("t", row -> row).cut(rows, budget)) {
                assertThat(block.bytes().size()).isLessThanOrEqualTo(budget);
                try (ArrowStreamReader reader =
                        new ArrowStreamReader(block.bytes().newInput(), new RootAllocator())) {
                    reader.loadNextBatch();
                    VectorSchemaRoot batch = reader.getVectorSchemaRoot();
                    for (int i = 0; i < block.rows(); i++) {
                        read.add(batch.getVector(0).getObject(i).toString());
                    }
                }
            }
            assertThat(read).isEqualTo(rows);
        }
    }

    private List<Throwable> failures(byte[] whole, Consumer<byte[]> reader) {
        List<Throwable> failures = new ArrayList<>();
        for (int i = 0; i < 3000; i++) {
            byte[] damaged = Arrays.copyOf(whole, i % 4 == 0 ? random.nextInt(1, whole.length) : whole.length);
            damaged[random.nextInt(damaged.length)] = (byte) random.nextInt();
            Stream.ofNullable(catchThrowable(() -> reader.accept(damaged))).forEach(failures::add);
        }
        return failures;
    }
}
