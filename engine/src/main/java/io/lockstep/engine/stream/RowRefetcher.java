package io.lockstep.engine.stream;

import io.lockstep.engine.table.CapturedTable;
import io.lockstep.engine.task.Batches;
import io.lockstep.model.Row;
import io.lockstep.model.TableSchema;
import io.lockstep.model.source.TableReader;
import io.lockstep.writer.insert.ChunkWriter;
import io.lockstep.writer.rows.ReplicaRows;
import io.lockstep.writer.table.RowMetadata;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Reads single rows from the source and writes them. It runs between two changes, so its versions fall in order. */
public record RowRefetcher(
        TableReader source,
        ReplicaRows replica,
        ChunkWriter writer,
        RowWriter rows,
        DepartureQueue departures,
        boolean ignoreDeletes) {
    void byKey(CapturedTable table, List<Row> keys) {
        Batches.of(keys, batch -> refetch(table, batch));
    }

    private void refetch(CapturedTable table, List<Row> keys) {
        TableSchema schema = table.schema();
        int[] key = schema.indexes(schema.key());
        Set<Row> gone = new HashSet<>(keys);
        long sweep = rows.versions().next();
        source.read(schema, schema.key(), keys, row -> {
            gone.remove(row.project(key));
            rows.live(table, row);
        });
        if (!table.target().tombstoneNeedsOnlyKey()) {
            // Only the replica knows where the older rows of these keys lie.
            writer.drain();
            List<Row> swept = keys.stream()
                    .filter(one -> !ignoreDeletes || !gone.contains(one))
                    .toList();
            replica.sweep(table.target(), replica.matching(table.target(), schema.key(), swept), sweep);
            if (!ignoreDeletes) {
                gone.forEach(one ->
                        rows.dual().writeIfPresent(table, table.target().withKey(one), RowMetadata.tombstone(sweep)));
            }
        } else if (!ignoreDeletes) {
            gone.forEach(one -> departures.add(
                    table,
                    table.target().withKey(one),
                    RowMetadata.tombstone(rows.versions().next())));
        }
    }
}
