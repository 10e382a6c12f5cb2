package io.lockstep.writer.insert;

import io.lockstep.model.Row;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.client.Step;
import io.lockstep.writer.sql.Sql;
import io.lockstep.writer.table.RowMetadata;
import io.lockstep.writer.type.RowBuffer;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Writes to an ordinary replica table, where the row with the highest version wins. Inserts may land in any order. */
record ReplacingWriter(TargetTable target) implements WriteStrategy {
    @Override
    public EncodedRows newChunk(PagePool pool) {
        String token = UUID.randomUUID().toString();
        List<byte[]> pages = new ArrayList<>();
        RowBuffer rest = new RowBuffer();
        return new EncodedRows() {
            @Override
            public int add(Row row, RowMetadata metadata, long second, EncodedValues ahead) {
                int start = rest.size();
                target.encode(row, metadata, ahead, rest);
                int added = rest.size() - start;
                if (rest.size() >= PagePool.PAGE_BYTES) {
                    fillPages();
                }
                return added;
            }

            private void fillPages() {
                ByteBuffer bytes = rest.view();
                while (bytes.remaining() >= PagePool.PAGE_BYTES) {
                    byte[] page = pool.take();
                    bytes.get(page);
                    pages.add(page);
                }
                byte[] left = new byte[bytes.remaining()];
                bytes.get(left);
                rest.truncate(0);
                rest.raw(left);
            }

            @Override
            public void send(ClickHouse clickHouse) {
                clickHouse.insert(target.table().name(), target.columns(), token, out -> {
                    for (byte[] page : pages) {
                        out.write(page);
                    }
                    rest.writeTo(out);
                });
            }

            @Override
            public void release() {
                pool.giveBack(pages);
            }
        };
    }

    @Override
    public boolean ordered() {
        return false;
    }

    @Override
    public void stage(Row row, RowMetadata metadata, RowBuffer out) {
        target.encode(row, metadata, out);
    }

    /** One insert, so that ClickHouse makes large parts. */
    @Override
    public void load(ClickHouse clickHouse, Iterable<ByteBuffer> pages, long second, @Nullable String condition) {
        clickHouse.insert(
                target.table().name(),
                target.columns(),
                condition,
                UUID.randomUUID().toString(),
                out -> {
                    for (ByteBuffer page : pages) {
                        out.write(page.array(), page.arrayOffset(), page.limit());
                    }
                });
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
}
