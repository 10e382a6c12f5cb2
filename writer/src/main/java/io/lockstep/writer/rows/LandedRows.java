package io.lockstep.writer.rows;

import static io.lockstep.writer.sql.Sql.quote;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import io.lockstep.model.Row;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.insert.TargetTable;
import io.lockstep.writer.table.RowMetadata;
import io.lockstep.writer.type.RowBuffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.security.MessageDigest;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The newest row of each key, where its version is in a range. Each has a number, and is held as digests. */
public final class LandedRows {
    /** Two halves of the key's digest, the values' digest, and the version. */
    private static final int WIDTH = 4;

    public static final int BYTES_PER_ROW = WIDTH * Long.BYTES;

    private final TargetTable target;
    private final int[] key;
    private final int[] all;
    private final MessageDigest sha256 = KeylessRows.sha256();
    private final RowBuffer encoded = new RowBuffer();
    /** In the order of the keys' digests. */
    private final long[] words;

    private final BitSet deleted = new BitSet();
    private final BitSet spoilt = new BitSet();
    private int size;

    private LandedRows(TargetTable target, int capacity) {
        this.target = target;
        this.key = target.schema().indexes(target.schema().key());
        this.all = target.schema().indexes(target.schema().names());
        this.words = new long[WIDTH * capacity];
    }

    /** Empty if the range has more rows than {@code most}. */
    public static Optional<LandedRows> read(ClickHouse clickHouse, VersionRange range, int most) {
        long count = range.count(clickHouse);
        if (count > most) {
            return Optional.empty();
        }
        LandedRows landed = new LandedRows(range.target(), (int) count);
        if (count > 0) {
            landed.load(clickHouse, range, count);
        }
        return Optional.of(landed);
    }

    public int size() {
        return size;
    }

    /** The number of the row with the same key, or -1. */
    public int find(Row row, RowMetadata metadata) {
        encoded.truncate(0);
        if (size == 0 || !target.encode(key, row.project(key), encoded)) {
            return -1;
        }
        target.bookkeeping().identity().write(metadata, true, encoded);
        ByteBuffer digest = digest();
        return find(digest.getLong(), digest.getLong());
    }

    /** Without the 2^63 of a keyless row's tombstone. */
    public long version(int number) {
        return words[WIDTH * number + 3] & Long.MAX_VALUE;
    }

    public boolean deleted(int number) {
        return deleted.get(number);
    }

    /** Whether a reader sees the same as if this row had been written last for its key. */
    public boolean equals(int number, Row row, boolean tombstone) {
        return !spoilt.get(number) && deleted(number) == tombstone && (tombstone || hasValues(number, row));
    }

    public boolean hasValues(int number, Row row) {
        encoded.truncate(0);
        return target.encode(all, row, encoded) && digest().getLong() == words[WIDTH * number + 2];
    }

    /** It is no longer what a reader sees of its key. */
    public void spoil(int number) {
        spoilt.set(number);
    }

    private void load(ClickHouse clickHouse, VersionRange range, long count) {
        String version = target.quotedVersion();
        String keyColumns = quote(target.bookkeeping().identity().key());
        String keyDigest = "SHA256(formatRow('RowBinary', " + keyColumns + "))";
        String halves = "reinterpretAsInt64(" + keyDigest + ") AS _lockstep_high, reinterpretAsInt64(substring("
                + keyDigest + ", 9)) AS _lockstep_low";
        String values = "reinterpretAsInt64(SHA256(formatRow('RowBinary', "
                + quote(target.schema().names()) + ")))";
        String later = " FROM " + target.quotedName() + " WHERE "
                + target.strategy().current() + " AND " + RowMetadata.plainVersion(version) + " > " + range.after();
        String newest = "SELECT " + halves + ", argMax(" + values + ", " + version + "), toInt64(max(" + version
                + ")), argMax(" + target.isDeleted(true) + ", " + version + ")" + later
                + " GROUP BY _lockstep_high, _lockstep_low HAVING " + range.holds("max(" + version + ")")
                + " ORDER BY _lockstep_high, _lockstep_low LIMIT " + count;
        clickHouse.scan(newest, cells -> {
            for (int i = 0; i < WIDTH; i++) {
                words[WIDTH * size + i] = number(cells, i);
            }
            deleted.set(size++, number(cells, WIDTH) == 1);
        });
        if (!target.schema().keyless() && !target.tombstoneNeedsOnlyKey()) {
            // A row that moves leaves a tombstone in its old place, and an insert is atomic in one partition only.
            ReplicaRows.Filter sameKeys =
                    new ReplicaRows.Filter("(" + keyColumns + ") IN (SELECT " + keyColumns + later + ")");
            clickHouse.scan(
                    "SELECT " + halves + ", toInt64(" + version + ")" + ReplicaRows.live(target, sameKeys), cells -> {
                        int found = find(number(cells, 0), number(cells, 1));
                        if (found >= 0 && version(found) != number(cells, 2)) {
                            spoil(found);
                        }
                    });
        }
    }

    private int find(long high, long low) {
        int from = 0;
        int until = size;
        while (from < until) {
            int middle = (from + until) >>> 1;
            long found = words[WIDTH * middle];
            int order = found == high ? Long.compare(words[WIDTH * middle + 1], low) : Long.compare(found, high);
            if (order == 0) {
                return middle;
            } else if (order < 0) {
                from = middle + 1;
            } else {
                until = middle;
            }
        }
        return -1;
    }

    private ByteBuffer digest() {
        return ByteBuffer.wrap(sha256.digest(encoded.toArray())).order(ByteOrder.LITTLE_ENDIAN);
    }

    private static long number(List<byte @Nullable []> cells, int index) {
        return Long.parseLong(new String(requireNonNull(cells.get(index)), US_ASCII));
    }
}
