package io.lockstep.engine;

import io.lockstep.model.Row;
import io.lockstep.writer.Stamp;
import io.lockstep.writer.Unfit;

/** Hands single rows to the writer, each with a new version, and widens a column that cannot take one. */
record RowWriter(VersionSequencer versions, Reconciler reconciler) {
    void live(Table table, Row row) {
        write(table, row, Stamp.live(versions.next()));
    }

    void tombstone(Table table, Row row) {
        write(table, row, Stamp.tombstone(versions.next()));
    }

    void write(Table table, Row row, Stamp stamp) {
        while (true) {
            try {
                table.lane().write(row, stamp);
                return;
            } catch (Unfit unfit) {
                reconciler.widen(table, unfit);
            }
        }
    }
}
