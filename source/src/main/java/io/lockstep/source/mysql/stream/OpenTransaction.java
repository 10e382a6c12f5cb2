package io.lockstep.source.mysql.stream;

import io.lockstep.model.TableId;
import io.lockstep.model.Transaction;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The transaction that the feed is inside. */
final class OpenTransaction {
    /** Rows are numbered by their event, so that passing over one table's rows does not renumber another's. */
    private static final int ROW_BITS = 28;

    private final Transaction transaction;
    private final boolean repeated;
    private final UnloggedChanges unlogged = new UnloggedChanges();
    private final Set<TableId> written = new HashSet<>();
    private final Set<TableId> mismatched = new LinkedHashSet<>();
    private boolean bracketed;
    private @Nullable String xid;
    private long rowsEvents;

    /** @param repeated whether it lies before the feed's start */
    OpenTransaction(Transaction transaction, boolean repeated) {
        this.transaction = transaction;
        this.repeated = repeated;
    }

    Transaction transaction() {
        return transaction;
    }

    boolean isRepeated() {
        return repeated;
    }

    UnloggedChanges unlogged() {
        return unlogged;
    }

    /** The tables whose rows have been delivered. */
    Set<TableId> written() {
        return written;
    }

    /** The tables whose rows did not fit their definitions. */
    Set<TableId> mismatched() {
        return mismatched;
    }

    /** After BEGIN or XA START, a statement no longer ends the transaction. */
    void bracket(@Nullable String xaId) {
        bracketed = true;
        xid = xaId;
    }

    boolean isBracketed() {
        return bracketed;
    }

    /** Null unless this is an XA transaction, whose rows are logged before its outcome is known. */
    @Nullable
    String xid() {
        return xid;
    }

    long nextOrdinal() {
        return rowsEvents++ << ROW_BITS;
    }
}
