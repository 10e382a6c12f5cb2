package io.lockstep.telemetry.block;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.TimeStampVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowStreamWriter;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;

/** Writes rows as Arrow blocks. Its columns are added first, each with the way to its value. */
public final class BlockWriter<T> {
    private final List<Field> fields = new ArrayList<>();
    private final List<Setter<T>> setters = new ArrayList<>();

    private interface Setter<T> {
        void set(FieldVector vector, int index, T row);
    }

    public BlockWriter<T> time(String name, ToLongFunction<T> micros) {
        return column(
                name,
                new ArrowType.Timestamp(TimeUnit.MICROSECOND, "UTC"),
                (vector, index, row) -> ((TimeStampVector) vector).setSafe(index, micros.applyAsLong(row)));
    }

    public BlockWriter<T> number(String name, ToLongFunction<T> value) {
        return column(name, new ArrowType.Int(Long.SIZE, true), (vector, index, row) -> ((BigIntVector) vector)
                .setSafe(index, value.applyAsLong(row)));
    }

    public BlockWriter<T> text(String name, Function<T, String> value) {
        return column(name, ArrowType.Utf8.INSTANCE, (vector, index, row) -> ((VarCharVector) vector)
                .setSafe(index, value.apply(row).getBytes(UTF_8)));
    }

    /** Blocks of at most {@code maxBytes} each, unless a single row needs more. */
    public List<ArrowBlock> cut(List<T> rows, int maxBytes) {
        if (rows.isEmpty()) {
            return List.of();
        }
        ArrowBlock whole = write(rows);
        if (whole.bytes().size() <= maxBytes || rows.size() == 1) {
            return List.of(whole);
        }
        int each = Math.max(1, rows.size() / (whole.bytes().size() / maxBytes + 1));
        List<ArrowBlock> blocks = new ArrayList<>();
        for (int from = 0; from < rows.size(); from += each) {
            blocks.addAll(cut(rows.subList(from, Math.min(rows.size(), from + each)), maxBytes));
        }
        return blocks;
    }

    public ArrowBlock write(List<T> rows) {
        ByteString.Output out = ByteString.newOutput();
        try (BufferAllocator memory = new RootAllocator();
                VectorSchemaRoot batch = VectorSchemaRoot.create(new Schema(fields), memory);
                ArrowStreamWriter writer = new ArrowStreamWriter(batch, null, out)) {
            for (int column = 0; column < fields.size(); column++) {
                for (int index = 0; index < rows.size(); index++) {
                    setters.get(column).set(batch.getVector(column), index, rows.get(index));
                }
            }
            batch.setRowCount(rows.size());
            writer.writeBatch();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return ArrowBlock.of(out.toByteString(), Long.MAX_VALUE);
    }

    private BlockWriter<T> column(String name, ArrowType type, Setter<T> setter) {
        fields.add(Field.notNullable(name, type));
        setters.add(setter);
        return this;
    }
}
