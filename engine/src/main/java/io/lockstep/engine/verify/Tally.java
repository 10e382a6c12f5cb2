package io.lockstep.engine.verify;

import io.lockstep.model.Column;
import io.lockstep.model.Row;
import io.lockstep.model.ValueText;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the keys whose rows differ between two streams of any length and order, in bounded memory. Each row's hash goes
 * to a bucket that its key chooses, added for the source and subtracted for the replica. Only a bucket whose sum is not
 * zero is read again, and neither server is asked twice.
 */
final class Tally implements AutoCloseable {
    private static final int BLOCK_BYTES = 16 << 10;
    private static final int SHEET_BYTES = 128 << 10;
    private static final int HEAD_BYTES = 2 * Long.BYTES + 1;
    private static final int PORTION_ENTRIES = 250_000;

    private final List<Column> key;
    private final Spool spool = new Spool();
    private final int bucketBits;
    private final List<Bucket> buckets;

    enum Side {
        SOURCE,
        REPLICA
    }

    /** A row that may differ: the hash that it is known by, and its key's values. */
    record Suspect(long id, Row key) {}

    private Tally(List<Column> key, int bucketBits) {
        this.key = key;
        this.bucketBits = bucketBits;
        this.buckets = Stream.generate(Bucket::new).limit(1 << bucketBits).toList();
    }

    static Tally ofTable(List<Column> key) {
        return new Tally(key, 8);
    }

    /** Few buckets stay in the processor's cache, and a range's are still quick to read again. */
    static Tally ofRange(List<Column> key) {
        return new Tally(key, 4);
    }

    /** For one thread. The source's sheets are finished first. {@code progress} is told of rows as they are counted. */
    Sheet sheet(Side side, LongConsumer progress) {
        return new Sheet(side, progress);
    }

    /** Gives each key once, as the source spells it. Those that only the replica has are given if {@code extras}. */
    void unequal(boolean extras, Consumer<Suspect> suspects) {
        for (Bucket bucket : buckets) {
            long portions = bucket.sum == 0 ? 0 : 1 + bucket.entries / PORTION_ENTRIES;
            for (int portion = 0; portion < portions; portion++) {
                Sums sums = new Sums((int) (bucket.entries / portions));
                bucket.read(portion, portions, (side, id, print, texts) -> sums.add(id, print));
                bucket.read(portion, portions, (side, id, print, texts) -> {
                    if (sums.take(id) != 0 && (extras || side == Side.SOURCE)) {
                        suspects.accept(new Suspect(id, parse(texts.duplicate())));
                    }
                });
            }
        }
    }

    @Override
    public void close() {
        spool.close();
    }

    private Row parse(ByteBuffer texts) {
        @Nullable Object[] values = new Object[key.size()];
        for (int i = 0; i < values.length; i++) {
            int length = texts.getInt();
            if (length >= 0) {
                byte[] text = new byte[length];
                texts.get(text);
                values[i] = ValueText.parse(key.get(i).type(), text);
            }
        }
        return new Row(values);
    }

    @FunctionalInterface
    private interface Visitor {
        void visit(Side side, long id, long print, ByteBuffer texts);
    }

    /** Gathers rows and hands them in together, so that threads do not contend for a bucket with each row. */
    final class Sheet {
        private final Side side;
        private final LongConsumer progress;
        private final List<Entry> entries = new ArrayList<>();
        private long bytes;
        private long rows;

        private Sheet(Side side, LongConsumer progress) {
            this.side = side;
            this.progress = progress;
        }

        /** {@code id} is not zero. */
        void add(long id, long print, Row keyValues) {
            byte[][] texts = new byte[key.size()][];
            int length = HEAD_BYTES;
            for (int i = 0; i < texts.length; i++) {
                Object value = keyValues.get(i);
                texts[i] = value == null ? null : ValueText.format(key.get(i).type(), value);
                length += Integer.BYTES + (value == null ? 0 : texts[i].length);
            }
            entries.add(new Entry(side, id, side == Side.SOURCE ? print : -print, texts, length));
            bytes += length;
            if (bytes >= SHEET_BYTES) {
                handIn();
            }
        }

        /** Gives how many rows were added. */
        long finish() {
            handIn();
            return rows;
        }

        private void handIn() {
            synchronized (buckets) {
                for (Entry entry : entries) {
                    buckets.get((int) (entry.id >>> (Long.SIZE - bucketBits))).add(entry);
                }
            }
            rows += entries.size();
            progress.accept(entries.size());
            entries.clear();
            bytes = 0;
        }
    }

    @SuppressWarnings("ArrayRecordComponent") // Entries are never compared.
    private record Entry(Side side, long id, long print, byte[][] texts, int length) {}

    private final class Bucket {
        private final List<Spool.Block> spooled = new ArrayList<>();
        private ByteBuffer open = ByteBuffer.allocate(0);
        private long sum;
        private long entries;

        void add(Entry entry) {
            if (open.remaining() < entry.length) {
                makeRoom(entry.length);
            }
            open.putLong(entry.id).putLong(entry.print).put((byte) (entry.side == Side.SOURCE ? 1 : 0));
            for (byte[] text : entry.texts) {
                if (text == null) {
                    open.putInt(-1);
                } else {
                    open.putInt(text.length).put(text);
                }
            }
            sum += entry.print;
            entries++;
        }

        void read(int portion, long portions, Visitor visitor) {
            spooled.forEach(block -> read(spool.read(block), portion, portions, visitor));
            read(open.duplicate().flip(), portion, portions, visitor);
        }

        private void read(ByteBuffer block, int portion, long portions, Visitor visitor) {
            while (block.hasRemaining()) {
                long id = block.getLong();
                long print = block.getLong();
                Side side = block.get() == 1 ? Side.SOURCE : Side.REPLICA;
                if ((id >>> Integer.SIZE) % portions == portion) {
                    visitor.visit(side, id, print, block);
                }
                for (int i = 0; i < key.size(); i++) {
                    int length = block.getInt();
                    block.position(block.position() + Math.max(0, length));
                }
            }
        }

        private void makeRoom(int length) {
            if (open.position() + length > BLOCK_BYTES && open.position() > 0) {
                spooled.add(spool.write(open.flip()));
                open.clear();
            }
            if (open.remaining() < length) {
                int doubled = Math.min(BLOCK_BYTES, 2 * open.capacity());
                open = ByteBuffer.allocate(Math.max(doubled, open.position() + length))
                        .put(open.flip());
            }
        }
    }

    /** A sum for each id, in two arrays: a map of boxed numbers would take five times the memory. */
    private static final class Sums {
        private final long[] ids;
        private final long[] sums;

        Sums(int expected) {
            this.ids = new long[2 * expected + 1];
            this.sums = new long[ids.length];
        }

        void add(long id, long amount) {
            int slot = slot(id);
            ids[slot] = id;
            sums[slot] += amount;
        }

        /** Gives zero the next time. */
        long take(long id) {
            int slot = slot(id);
            long sum = sums[slot];
            sums[slot] = 0;
            return sum;
        }

        private int slot(long id) {
            int slot = ((int) id >>> 1) % ids.length;
            while (ids[slot] != 0 && ids[slot] != id) {
                slot = (slot + 1) % ids.length;
            }
            return slot;
        }
    }
}
