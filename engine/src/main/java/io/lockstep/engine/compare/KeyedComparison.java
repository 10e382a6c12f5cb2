package io.lockstep.engine.compare;

import io.lockstep.model.Row;
import io.lockstep.model.TableSchema;
import io.lockstep.writer.insert.TargetTable;
import io.lockstep.writer.rows.ReplicaReader;
import java.util.Arrays;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.function.LongPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The hashes of a keyed replica table's rows, against which the source's rows are checked one by one. It then knows
 * which of the replica's rows the source did not confirm. A row may be checked again, and the last check counts.
 */
public final class KeyedComparison implements AutoCloseable {
    /** The low bits of a row's hash say what became of the row. */
    private static final long FATE = 7;

    private static final long UNSEEN = 1;
    /** The source has the same row, or one that replaces it. */
    private static final long SEEN = 2;
    /** The source has its key, but that row goes to another place in the sorting or partition key. */
    private static final long MOVED = 3;
    /** A look-up by its key found another row. Should that not get written, it must be looked up again. */
    private static final long REFETCHED = 4;

    /** In place of the hash of a key that the replica has twice. Both must go, and the source's row be written. */
    private static final long TWICE = 0;

    private final RowHasher hashes = new RowHasher(ThreadLocalRandom.current().nextLong());
    private final int keyWidth;
    /** The key of each entry has its values, and then its stored bytes. */
    private final HashLog replicaRows;

    private final LongTable byKey;
    private final LongTable places;

    /** Reads the replica's rows, which takes a scan of them. */
    public KeyedComparison(TargetTable target, Consumer<Consumer<ReplicaReader.Placed>> replica) {
        TableSchema schema = target.schema();
        int[] all = schema.indexes(schema.names());
        int[] keyIndexes = schema.indexes(schema.key());
        this.keyWidth = keyIndexes.length;
        this.replicaRows =
                new HashLog(Stream.concat(schema.columns(schema.key()).stream(), Stream.of(KeyList.STORED_KEY))
                        .toList());
        try {
            replica.accept(placed -> {
                @Nullable Object[] keys = new Object[keyWidth + 1];
                Arrays.setAll(
                        keys,
                        i -> i < keyWidth
                                ? placed.row().get(keyIndexes[i])
                                : placed.key().get(0));
                replicaRows.add(hashes.of(placed.key()), hash(placed, all), place(placed), new Row(keys));
            });
            this.byKey = new LongTable(replicaRows.size());
            this.places = new LongTable(target.place().isEmpty() ? 0 : replicaRows.size());
        } catch (RuntimeException failure) {
            replicaRows.close();
            throw failure;
        }
        replicaRows.forEach((id, hash, place, key) -> {
            byKey.put(id, (byKey.get(id) == 0 ? hash : TWICE) | UNSEEN);
            if (place != 0) {
                places.put(id, place);
            }
        });
    }

    /**
     * Whether the replica has this very row.
     *
     * @param hashed where the columns that the replica had at its scan stand in the row
     * @param refetched whether it was read for a key of {@link #unconfirmed}
     */
    public boolean has(ReplicaReader.Placed row, int[] hashed, boolean refetched) {
        long id = hashes.of(row.key());
        long entry = byKey.get(id);
        if (entry == 0) {
            return false;
        }
        long known = entry & ~FATE;
        boolean replaces = known != TWICE && places.get(id) == place(row);
        boolean equal = replaces && known == hash(row, hashed);
        byKey.put(id, known | (refetched && !equal ? REFETCHED : replaces ? SEEN : MOVED));
        return equal;
    }

    /** Gives the keys that no range of the source has shown. */
    public void unconfirmed(Consumer<Row> keys) {
        int[] values = IntStream.range(0, keyWidth).toArray();
        withFate(fate -> fate == UNSEEN || fate == REFETCHED, values, key -> {
            if (!key.hasNull()) {
                keys.accept(key);
            }
        });
    }

    /** Whether it has this row's key among the {@link #unconfirmed} ones. */
    public boolean isUnconfirmed(ReplicaReader.Placed row) {
        long fate = byKey.get(hashes.of(row.key())) & FATE;
        return fate == UNSEEN || fate == REFETCHED;
    }

    /** Gives the stored keys that the source has not shown at all. */
    public void gone(Consumer<Row> keys) {
        withFate(fate -> fate == UNSEEN, new int[] {keyWidth}, keys);
    }

    /** Gives the stored keys whose old row may stay beside the new one, until it gets a tombstone. */
    public void moved(Consumer<Row> keys) {
        withFate(fate -> fate == MOVED || fate == REFETCHED, new int[] {keyWidth}, keys);
    }

    @Override
    public void close() {
        replicaRows.close();
        byKey.close();
        places.close();
    }

    private void withFate(LongPredicate fate, int[] part, Consumer<Row> keys) {
        replicaRows.forEach((id, hash, place, key) -> {
            if (fate.test(byKey.get(id) & FATE)) {
                keys.accept(key.get().project(part));
            }
        });
    }

    private long hash(ReplicaReader.Placed row, int[] hashed) {
        return hashes.of(row.row().project(hashed)) << 3;
    }

    private long place(ReplicaReader.Placed row) {
        return row.place().size() == 0 ? 0 : hashes.of(row.place());
    }
}
