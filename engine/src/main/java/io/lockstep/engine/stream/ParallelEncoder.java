package io.lockstep.engine.stream;

import io.lockstep.engine.table.CapturedTables;
import io.lockstep.model.Change;
import io.lockstep.model.Row;
import io.lockstep.model.RowChange;
import io.lockstep.writer.insert.ChunkWriter;
import io.lockstep.writer.insert.EncodedValues;
import io.lockstep.writer.insert.TargetTable;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Encodes the new rows of a batch of changes on all cores. The pipeline's thread then only versions and copies them. */
public record ParallelEncoder(boolean parallel, CapturedTables tables, ChunkWriter writer) {
    /** Fewer values in a change are encoded as quickly as they are copied. */
    private static final int LEAST_OF_CHANGE = 64;

    /** Fewer in a batch are encoded before another thread would wake. */
    private static final int LEAST_OF_BATCH = 4096;

    /** Has each change applied, in order and on this thread. */
    public void forEach(List<Change> batch, Consumer<Change> apply) {
        List<EncodedValues> encoded = parallel ? encode(batch) : List.of();
        for (int i = 0; i < batch.size(); i++) {
            writer.useEncoded(i < encoded.size() ? encoded.get(i) : EncodedValues.NONE);
            apply.accept(batch.get(i));
        }
        writer.useEncoded(EncodedValues.NONE);
    }

    /** For the first changes of the batch. Rows after a barrier are in schemas that no table has yet. */
    private List<EncodedValues> encode(List<Change> batch) {
        List<Supplier<EncodedValues>> jobs = new ArrayList<>();
        long values = 0;
        for (Change change : batch) {
            if (change instanceof Change.Barrier || change instanceof Change.TableList) {
                break;
            }
            if (change instanceof Change.Rows rows && values(rows) >= LEAST_OF_CHANGE) {
                TargetTable target = tables.get(rows.table()).target();
                jobs.add(() -> EncodedValues.of(target, newRows(rows)));
                values += values(rows);
            } else {
                jobs.add(() -> EncodedValues.NONE);
            }
        }
        return values < LEAST_OF_BATCH
                ? List.of()
                : jobs.parallelStream().map(Supplier::get).toList();
    }

    /** How many of them are going to be written. */
    private long values(Change.Rows rows) {
        return tables.find(rows.table())
                .filter(table -> table.bound() && !table.suspended())
                .map(table ->
                        (long) rows.changes().size() * table.schema().columns().size())
                .orElse(0L);
    }

    private static List<Row> newRows(Change.Rows rows) {
        List<Row> found = new ArrayList<>(rows.changes().size());
        for (RowChange change : rows.changes()) {
            if (change instanceof RowChange.Insert insert) {
                found.add(insert.after());
            } else if (change instanceof RowChange.Update update) {
                found.add(update.after());
            }
        }
        return found;
    }
}
