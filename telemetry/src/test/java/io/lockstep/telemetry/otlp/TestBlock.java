package io.lockstep.telemetry.otlp;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lockstep.testkit.Unchecked;
import java.io.ByteArrayOutputStream;
import java.nio.channels.Channels;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;
import org.apache.arrow.compression.CommonsCompressionFactory;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.BaseIntVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.Float8Vector;
import org.apache.arrow.vector.TimeStampVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.complex.ListVector;
import org.apache.arrow.vector.complex.impl.UnionListWriter;
import org.apache.arrow.vector.compression.CompressionUtil;
import org.apache.arrow.vector.dictionary.Dictionary;
import org.apache.arrow.vector.dictionary.DictionaryEncoder;
import org.apache.arrow.vector.dictionary.DictionaryProvider;
import org.apache.arrow.vector.ipc.ArrowStreamWriter;
import org.apache.arrow.vector.ipc.message.IpcOption;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.DictionaryEncoding;
import org.apache.arrow.vector.types.pojo.Field;

/** A block as pg_stat_ch makes one: by Arrow's own library, with ZSTD and dictionaries. A null value is NULL. */
final class TestBlock {
    static final long NOW_MICROS = System.currentTimeMillis() / 1000 * 1_000_000 + 123_456;

    private final BufferAllocator memory = new RootAllocator();
    private final List<FieldVector> vectors = new ArrayList<>();
    private final DictionaryProvider.MapDictionaryProvider dictionaries =
            new DictionaryProvider.MapDictionaryProvider();

    /** With {@code ts} and {@code query_id}. */
    static TestBlock events(long... queryIds) {
        return new TestBlock()
                .times(
                        TimeUnit.MICROSECOND,
                        LongStream.of(queryIds).mapToObj(id -> NOW_MICROS).toArray(Long[]::new))
                .integers("query_id", 64, true, queryIds);
    }

    TestBlock times(TimeUnit unit, Long... values) {
        TimeStampVector vector = (TimeStampVector) vector("ts", new ArrowType.Timestamp(unit, "UTC"));
        for (int i = 0; i < values.length; i++) {
            if (values[i] != null) {
                vector.setSafe(i, values[i]);
            }
        }
        return add(vector, values.length);
    }

    TestBlock integers(String name, int bits, boolean signed, long... values) {
        FieldVector vector = vector(name, new ArrowType.Int(bits, signed));
        for (int i = 0; i < values.length; i++) {
            ((BaseIntVector) vector).setWithPossibleTruncate(i, values[i]);
        }
        return add(vector, values.length);
    }

    TestBlock real(String name, double value) {
        Float8Vector vector = new Float8Vector(name, memory);
        vector.setSafe(0, value);
        return add(vector, 1);
    }

    TestBlock texts(String name, String... values) {
        return add(strings(name, values), values.length);
    }

    TestBlock dictionary(String name, String... values) {
        Dictionary dictionary = new Dictionary(
                strings(name, Arrays.stream(values).distinct().toArray(String[]::new)),
                new DictionaryEncoding(vectors.size(), false, null));
        dictionaries.put(dictionary);
        return add((FieldVector) DictionaryEncoder.encode(strings(name, values), dictionary), values.length);
    }

    /** For a block of one row. */
    TestBlock list(String name, String... items) {
        ListVector vector = ListVector.empty(name, memory);
        UnionListWriter writer = vector.getWriter();
        writer.startList();
        Arrays.stream(items).forEach(writer::writeVarChar);
        writer.endList();
        return add(vector, 1);
    }

    byte[] bytes() {
        return bytes(1);
    }

    /** With its rows that many times, each in a record batch of their own. */
    byte[] bytes(int batches) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        Unchecked.run(() -> {
            try (ArrowStreamWriter writer = new ArrowStreamWriter(
                    new VectorSchemaRoot(vectors),
                    dictionaries,
                    Channels.newChannel(out),
                    IpcOption.DEFAULT,
                    CommonsCompressionFactory.INSTANCE,
                    CompressionUtil.CodecType.ZSTD)) {
                for (int i = 0; i < batches; i++) {
                    writer.writeBatch();
                }
            }
        });
        return out.toByteArray();
    }

    private VarCharVector strings(String name, String... values) {
        VarCharVector vector = new VarCharVector(name, memory);
        for (int i = 0; i < values.length; i++) {
            if (values[i] != null) {
                vector.setSafe(i, values[i].getBytes(UTF_8));
            }
        }
        vector.setValueCount(values.length);
        return vector;
    }

    private FieldVector vector(String name, ArrowType type) {
        return Field.nullable(name, type).createVector(memory);
    }

    private TestBlock add(FieldVector vector, int rows) {
        vector.setValueCount(rows);
        vectors.add(vector);
        return this;
    }
}
