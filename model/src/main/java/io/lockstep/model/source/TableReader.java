package io.lockstep.model.source;

import io.lockstep.model.Row;
import io.lockstep.model.TableSchema;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Reads tables as they are now, from any thread, streaming and in short transactions. A read sees every transaction of
 * which its stream has delivered any part, and gives the very values that the stream would. It throws
 * {@code Problem.SchemaChanged} where it notices that the table no longer has the given schema.
 */
public interface TableReader {
    /** From the source's statistics. */
    Size estimate(TableSchema table);

    /**
     * The bound about {@code rows} rows past {@code after}, in key order, or null where the rest is no more than that.
     * Bounds are opaque, except that a lone integer key's is its decimal text.
     */
    @Nullable
    List<String> split(TableSchema table, @Nullable List<String> after, long rows);

    /** Whether it can read on from a bound that an earlier run was given. */
    default boolean knowsBound(TableSchema table, List<String> bound) {
        return true;
    }

    /** Empty unless the source is shaped. */
    default Optional<RowShaper> shaper(TableSchema table) {
        return Optional.empty();
    }

    /** Reads a range of a keyed table, or all of a keyless one. {@code where} is an operator's SQL condition. */
    void read(TableSchema table, KeyRange range, @Nullable String where, Consumer<Row> rows);

    /** Reads the rows that hold one of {@code values}, however many, in {@code columns}, by the source's collation. */
    void read(TableSchema table, List<String> columns, List<Row> values, Consumer<Row> rows);

    /** The same, and runs {@code passedOver} for each other row that it has to read, as to find a hash. */
    default void read(
            TableSchema table, List<String> columns, List<Row> values, Runnable passedOver, Consumer<Row> rows) {
        read(table, columns, values, rows);
    }

    /** Reads every row, one range after another. */
    default void readAll(TableSchema table, Consumer<Row> rows) {
        long most = estimate(table).rowsWithin(500_000, 64 << 20);
        List<String> after = null;
        do {
            List<String> upTo = table.keyless() ? null : split(table, after, most);
            read(table, new KeyRange(after, upTo), null, rows);
            after = upTo;
        } while (after != null);
    }

    /** Empty if none of the source's foreign keys ever names a collation. */
    Optional<Collations> collations();

    /** Fixes the table's present rows, and returns at once. */
    Snapshot snapshot(TableSchema table);

    /** The same reader for the rows that pass an SQL condition. Its estimates and bounds are those of all rows. */
    TableReader filtered(String condition);

    record Size(long rows, long bytes) {
        public long rowBytes() {
            return Math.max(1, bytes / Math.max(1, rows));
        }

        /** How many rows keep within both bounds, and at least one. */
        public long rowsWithin(long mostRows, long mostBytes) {
            return Math.max(1, Math.min(mostRows, mostBytes / rowBytes()));
        }
    }

    /** The keys above {@code after}, up to and including {@code upTo}. A null bound is open. */
    record KeyRange(@Nullable List<String> after, @Nullable List<String> upTo) {
        public static final KeyRange ALL = new KeyRange(null, null);
    }
}
