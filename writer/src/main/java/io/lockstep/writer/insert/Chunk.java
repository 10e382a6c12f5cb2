package io.lockstep.writer.insert;

import io.lockstep.model.Row;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.table.RowMetadata;
import io.lockstep.writer.type.RowBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.LongConsumer;

/** Encoded rows of one table that go out in one insert, with the same bytes and token however often it is tried. */
final class Chunk {
    /** Small enough that a growing chunk is never copied whole. */
    private static final int PAGE_BYTES = 128 << 10;

    private static final int LARGE_BYTES = 1 << 20;

    private final long sequence;
    private final TargetTable target;
    private final LongConsumer acknowledged;
    private final String token = UUID.randomUUID().toString();
    private final List<byte[]> pages = new ArrayList<>();
    private final RowBuffer page = new RowBuffer();
    private final List<HistoryWriter.Revision> revisions = new ArrayList<>();
    private long bytes;
    private int rows;

    Chunk(long sequence, TargetTable target, LongConsumer acknowledged) {
        this.sequence = sequence;
        this.target = target;
        this.acknowledged = acknowledged;
    }

    /** Gives the bytes added. Only a history table keeps the {@code second} in which the change happened. */
    int add(Row row, RowMetadata stamp, long second) {
        HistoryWriter history = target.history();
        int added = history == null ? encode(row, stamp) : add(history.revision(row, stamp, second, "C"));
        bytes += added;
        rows++;
        return added;
    }

    private int add(HistoryWriter.Revision revision) {
        revisions.add(revision);
        return revision.bytes();
    }

    private int encode(Row row, RowMetadata stamp) {
        if (page.size() >= PAGE_BYTES) {
            pages.add(page.toArray());
            page.truncate(0);
        }
        int start = page.size();
        target.encode(row, stamp, page);
        return page.size() - start;
    }

    void send(ClickHouse clickHouse) {
        HistoryWriter history = target.history();
        if (history != null) {
            history.write(clickHouse, revisions);
            acknowledged.accept(rows);
        } else if (rows > 0) {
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

    /** Whether its insert takes noticeably longer than that of one row. */
    boolean large() {
        return bytes >= LARGE_BYTES;
    }

    int rows() {
        return rows;
    }
}
