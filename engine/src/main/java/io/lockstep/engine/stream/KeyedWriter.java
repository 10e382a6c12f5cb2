package io.lockstep.engine.stream;

import io.lockstep.engine.table.CapturedTable;
import io.lockstep.model.Change;
import io.lockstep.model.Row;
import io.lockstep.model.RowChange;
import io.lockstep.store.BackfillRequest;
import io.lockstep.writer.insert.ChunkWriter;
import io.lockstep.writer.table.RowMetadata;
import java.util.Objects;

/** Writes tables that have a key: a change is a newer version of its row, or a tombstone. */
public record KeyedWriter(
        RowWriter rows,
        DepartureQueue departures,
        ChunkWriter writer,
        Spellings spellings,
        RefetchQueue refetches,
        boolean ignoreDeletes)
        implements TableWriter {
    /** Gives the version of a change's tombstone, or of its new row. */
    interface ChangeVersions {
        long of(boolean deleted);
    }

    @Override
    public void apply(CapturedTable table, Change.Rows changes) {
        ChangeVersions versions = rows.versions()::ofChange;
        for (RowChange change : changes.changes()) {
            rows.versions().nextChange();
            write(table, change, changes.fullBefore(), versions);
        }
    }

    @Override
    public BackfillRequest.Progress prepareBackfill(CapturedTable table, BackfillRequest request) {
        // Its comparison must see every older row.
        writer.drain();
        if (request.scope() instanceof BackfillRequest.Matching matching) {
            table.widenBackfill(spellings.widen(table, matching));
        }
        return Objects.requireNonNullElseGet(request.progress(), rows::newBackfill);
    }

    @Override
    public void finishBackfill(CapturedTable table) {

        rows.dual().flush();
    }

    void write(CapturedTable table, RowChange change, boolean fullBefore, ChangeVersions versions) {
        if (change instanceof RowChange.Insert insert) {
            rows.ofChange(table, insert.after(), false, versions);
        } else if (change instanceof RowChange.Update update) {
            if (!fullBefore && !table.target().tombstoneNeedsOnlyKey()) {
                refetchOld(
                        table,
                        update.before(),
                        !table.target()
                                .keyOf(update.before())
                                .equals(table.target().keyOf(update.after())),
                        versions);
            } else if (!table.target().replaces(update.before(), update.after())) {
                tombstone(table, update.before(), fullBefore, versions);
            }
            rows.ofChange(table, update.after(), false, versions);
        } else if (!ignoreDeletes) {
            Row before = ((RowChange.Delete) change).before();
            if (fullBefore || table.target().tombstoneNeedsOnlyKey()) {
                tombstone(table, before, fullBefore, versions);
            } else {
                refetchOld(table, before, true, versions);
            }
        }
    }

    /** Only the source's key of the old row is known. A live table finds the row by that, if the key is {@code gone}. */
    private void refetchOld(CapturedTable table, Row before, boolean gone, ChangeVersions versions) {
        if (gone && table.shadow() != null) {
            rows.dual().writeIfPresent(table, before, RowMetadata.ofChange(versions.of(true), true));
        }
        refetches.addRow(table, before);
    }

    private void tombstone(CapturedTable table, Row before, boolean full, ChangeVersions versions) {
        RowMetadata tombstone = RowMetadata.ofChange(versions.of(true), true);
        if (full) {
            rows.write(table, before, tombstone);
        } else {
            departures.add(table, before, tombstone);
        }
    }
}
