package io.lockstep.model.source;

import io.lockstep.model.Row;
import io.lockstep.model.Transaction;
import java.util.function.Consumer;

/** A consistent snapshot of one table, which knows the transactions that it holds. Keyless rows can be merged with the
 * stream in no other way. */
public interface Snapshot extends AutoCloseable {
    void read(Consumer<Row> rows);

    /** Whether the rows hold this transaction's changes. Answers at once, from any thread, also after closing. */
    Holds holds(Transaction transaction);

    @Override
    void close();

    enum Holds {
        YES,
        NO,
        UNKNOWN
    }
}
