package io.lockstep.writer;

import io.lockstep.model.Row;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.LongConsumer;

/** Encoded rows of one table that go out in one insert, with the same bytes and token however often it is tried. */
final class Chunk {
    /** Small enough that a growing chunk is never copied whole. */
    private static final int PAGE_BYTES = 128 << 10;

    private final long sequence;
    private final Target target;
    private final LongConsumer acknowledged;
    private final String token = UUID.randomUUID().toString();
    private final List<byte[]> pages = new ArrayList<>();
    private final RowBuffer page = new RowBuffer();
    private long bytes;
    private int rows;

    Chunk(long sequence, Target target, LongConsumer acknowledged) {
        this.sequence = sequence;
        this.target = target;
        this.acknowledged = acknowledged;
    }

    /** Gives the bytes added. */
    int add(Row row, Stamp stamp) {
        if (page.size() >= PAGE_BYTES) {
            pages.add(page.toArray());
            page.truncate(0);
        }
        int start = page.size();
        target.encode(row, stamp, page);
        int added = page.size() - start;
        bytes += added;
        rows++;
        return added;
    }

    void send(ClickHouse clickHouse) {
        if (rows > 0) {
            clickHouse.insert(target.table().name(), target.columns(), token, out -> {
                for (byte[] full : pages) {
                    out.write(full);
                }
                page.writeTo(out);
            });
            acknowledged.accept(rows);
        }
    }

    long sequence() {
        return sequence;
    }

    long bytes() {
        return bytes;
    }

    int rows() {
        return rows;
    }
}
