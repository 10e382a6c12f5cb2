package io.lockstep.writer.insert;

import io.lockstep.model.Row;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.client.Step;
import io.lockstep.writer.table.RowMetadata;
import io.lockstep.writer.type.RowBuffer;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How rows reach a table: they replace their earlier versions, or those are kept. {@link TargetTable} chooses once. */
public sealed interface WriteStrategy permits ReplacingWriter, HistoryWriter {
    /** Encoded rows that are sent together. Sending them again does no harm. */
    interface EncodedRows {
        /** Returns the bytes added. {@code second} is when the change was committed. Throws {@code UnfitValue}. */
        int add(Row row, RowMetadata metadata, long second, EncodedValues ahead);

        void send(ClickHouse clickHouse);

        /** They will not be sent again. */
        default void release() {}
    }

    EncodedRows newChunk(PagePool pool);

    /** Whether a batch must wait for the one before it, and must not be sent if that failed. */
    boolean ordered();

    /** Encodes a row of a copy for {@link #load}. Throws {@code UnfitValue}. */
    void stage(Row row, RowMetadata metadata, RowBuffer out);

    /**
     * Writes pages of staged rows, with little memory however many there are.
     *
     * @param second when they were read
     * @param condition SQL that only rules out rows which a newer version has replaced already
     */
    void load(ClickHouse clickHouse, Iterable<ByteBuffer> pages, long second, @Nullable String condition);

    /** The SQL condition that leaves out past versions which are kept on purpose. */
    String current();

    /** The steps that delete the rows of a FROM clause. Each may be repeated, also at a later second. */
    List<Step> delete(String from, long version, long second);

    /** Runs such steps while other threads may be writing. */
    default void run(ClickHouse clickHouse, List<Step> steps) {
        steps.forEach(step -> step.run(clickHouse));
    }
}
