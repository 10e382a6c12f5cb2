package io.lockstep.writer.insert;

import io.lockstep.model.Row;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.client.Step;
import io.lockstep.writer.sql.Sql;
import io.lockstep.writer.table.RowMetadata;
import io.lockstep.writer.type.RowBuffer;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Writes to an ordinary replica table, where the row with the highest version wins. Inserts may land in any order. */
record ReplacingWriter(TargetTable target) implements WriteStrategy {
    /** Small enough that a growing batch is never copied whole. */
    private static final int PAGE_BYTES = 128 << 10;

    private static final int FLUSH_BYTES = 64 << 10;

    @Override
    public EncodedRows newChunk() {
        String token = UUID.randomUUID().toString();
        List<byte[]> pages = new ArrayList<>();
        RowBuffer page = new RowBuffer();
        return new EncodedRows() {
            @Override
            public int add(Row row, RowMetadata metadata, long second) {
                if (page.size() >= PAGE_BYTES) {
                    pages.add(page.toArray());
                    page.truncate(0);
                }
                int start = page.size();
                target.encode(row, metadata, page);
                return page.size() - start;
            }

            @Override
            public void send(ClickHouse clickHouse) {
                clickHouse.insert(target.table().name(), target.columns(), token, out -> {
                    for (byte[] full : pages) {
                        out.write(full);
                    }
                    page.writeTo(out);
                });
            }
        };
    }

    @Override
    public boolean ordered() {
        return false;
    }

    /** One streaming insert, so that ClickHouse makes large parts. It ends normally even if {@code read} throws. */
    @Override
    public void load(ClickHouse clickHouse, Consumer<BiConsumer<Row, RowMetadata>> read) {
        AtomicReference<@Nullable RuntimeException> readFailure = new AtomicReference<>();
        target.insert(clickHouse, out -> {
            RowBuffer buffer = new RowBuffer();
            try {
                read.accept((row, metadata) -> {
                    target.encode(row, metadata, buffer);
                    if (buffer.size() >= FLUSH_BYTES) {
                        flush(buffer, out);
                    }
                });
                buffer.writeTo(out);
            } catch (UncheckedIOException disconnected) {
                throw disconnected.getCause();
            } catch (RuntimeException failure) {
                readFailure.set(failure);
            }
        });
        RuntimeException failure = readFailure.get();
        if (failure != null) {
            throw failure;
        }
    }

    @Override
    public String current() {
        return "1";
    }

    @Override
    public List<Step> delete(String from, long version, long second) {
        List<String> names = target.columnNames();
        String values = Sql.quote(names.subList(0, names.size() - 2));
        int flag = target.bookkeeping().flag(true);
        return List.of(target.insertSelect(values + ", " + version + ", " + flag + from));
    }

    private static void flush(RowBuffer buffer, OutputStream out) {
        try {
            buffer.writeTo(out);
            buffer.truncate(0);
        } catch (IOException disconnected) {
            throw new UncheckedIOException(disconnected);
        }
    }
}
