package io.lockstep.source.postgres.stream;

import static java.util.Objects.requireNonNull;

import io.lockstep.model.Change;
import io.lockstep.model.Row;
import io.lockstep.model.RowChange;
import io.lockstep.model.Transaction;
import io.lockstep.source.debezium.ChangeQueue;
import io.lockstep.source.postgres.wal.WalRowDecoder;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Batches a transaction's rows, and the keys to refetch, into changes of a bounded size. It keeps their order. */
final class RowBatcher {
    private static final long MAX_BYTES = 512 << 10;

    private final ChangeQueue queue;
    private List<RowChange> rows = new ArrayList<>();
    private List<Row> keys = new ArrayList<>();
    private List<RowChange.Update> updates = new ArrayList<>();
    private @Nullable WalRowDecoder decoder;
    private @Nullable Transaction transaction;
    private long firstOrdinal;
    private long bytes;
    private boolean outdated;

    RowBatcher(ChangeQueue queue) {
        this.queue = queue;
    }

    void add(WalRowDecoder from, Transaction within, long ordinal, RowChange change) {
        if (from != decoder || !keys.isEmpty() || ordinal != firstOrdinal + rows.size()) {
            flush();
        }
        if (rows.isEmpty()) {
            decoder = from;
            transaction = within;
            firstOrdinal = ordinal;
        }
        rows.add(change);
        grow(weight(change));
    }

    void refetch(WalRowDecoder from, Transaction within, WalRowDecoder.KeysOnly refetched) {
        RowChange.Update update = refetched.update();
        if (from != decoder || !rows.isEmpty() || updates.isEmpty() != (update == null)) {
            flush();
        }
        decoder = from;
        transaction = within;
        outdated = refetched.outdated();
        keys.addAll(refetched.keys());
        if (update != null) {
            updates.add(update);
        }
        grow(refetched.keys().stream().mapToLong(Row::weight).sum() + (update == null ? 0 : weight(update)));
    }

    private static long weight(RowChange change) {
        if (change instanceof RowChange.Update update) {
            return update.after().weight() + update.before().weight();
        }
        return change instanceof RowChange.Insert insert
                ? insert.after().weight()
                : ((RowChange.Delete) change).before().weight();
    }

    private void grow(long weight) {
        bytes += weight;
        if (bytes >= MAX_BYTES) {
            flush();
        }
    }

    void flush() {
        if (!rows.isEmpty()) {
            WalRowDecoder from = requireNonNull(decoder);
            queue.put(
                    new Change.Rows(
                            from.table(), requireNonNull(transaction), firstOrdinal, rows, from.fullBefore(), false),
                    bytes);
            rows = new ArrayList<>();
        }
        if (!keys.isEmpty()) {
            queue.put(
                    new Change.RequestRefetch(requireNonNull(decoder).table(), keys, transaction, updates, outdated),
                    bytes);
            keys = new ArrayList<>();
            updates = new ArrayList<>();
        }
        bytes = 0;
    }
}
