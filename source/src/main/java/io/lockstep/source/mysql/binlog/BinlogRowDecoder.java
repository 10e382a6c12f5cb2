package io.lockstep.source.mysql.binlog;

import io.lockstep.ddl.schema.MySqlColumn;
import io.lockstep.model.Row;
import io.lockstep.model.RowChange;
import io.lockstep.source.common.RowLimit;
import io.lockstep.source.mysql.connection.ByteCursor;
import io.lockstep.source.mysql.value.BinlogField;
import io.lockstep.source.mysql.value.BinlogValues;
import io.lockstep.source.mysql.value.JsonDiffs;
import io.lockstep.source.mysql.value.MariaDbValues;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Decodes one table's rows events into rows of its replicated columns. It keeps nothing from one event to the next. */
public final class BinlogRowDecoder {
    static final int PARTIAL_JSON = 1;

    private final BinlogField[] fields;
    private final BinlogValues.@Nullable FieldDecoder[] decoders;
    private final int[] slots;
    private final int width;
    private final long jsonFields;
    private final int rowEnd;

    /**
     * An event's changes.
     *
     * @param complete false if some values are {@link BinlogValues#UNKNOWN}
     * @param inflated the bytes that its compressed values came to
     */
    public record DecodedRows(List<RowChange> changes, boolean complete, long inflated) {
        /** With the values at these indexes made unknown. */
        public DecodedRows without(int[] indexes) {
            return indexes.length == 0
                    ? this
                    : new DecodedRows(
                            changes.stream()
                                    .map(change -> without(change, indexes))
                                    .toList(),
                            false,
                            inflated);
        }

        private static RowChange without(RowChange change, int[] indexes) {
            if (change instanceof RowChange.Update update) {
                return new RowChange.Update(without(update.before(), indexes), without(update.after(), indexes));
            }
            return change instanceof RowChange.Insert insert
                    ? new RowChange.Insert(without(insert.after(), indexes))
                    : new RowChange.Delete(without(((RowChange.Delete) change).before(), indexes));
        }

        private static Row without(Row row, int[] indexes) {
            @Nullable Object[] values = new Object[row.size()];
            for (int i = 0; i < values.length; i++) {
                values[i] = row.get(i);
            }
            for (int index : indexes) {
                values[index] = BinlogValues.UNKNOWN;
            }
            return new Row(values);
        }
    }

    /**
     * For the current rows alone, and none of the fields that follow the columns.
     *
     * @param rowEnd see {@link TableMapEvent#rowEnd}
     */
    public BinlogRowDecoder(
            List<BinlogField> fields,
            List<MySqlColumn> columns,
            int rowEnd,
            Predicate<String> replicated,
            Function<MySqlColumn, UnaryOperator<byte[]>> toUtf8) {
        this.rowEnd = rowEnd;
        this.fields = fields.toArray(BinlogField[]::new);
        this.decoders = new BinlogValues.FieldDecoder[fields.size()];
        this.slots = new int[fields.size()];
        int next = 0;
        for (int i = 0; i < columns.size(); i++) {
            if (replicated.test(columns.get(i).name())) {
                decoders[i] = BinlogValues.decoder(fields.get(i), columns.get(i), toUtf8);
                slots[i] = next++;
            }
        }
        this.width = next;
        this.jsonFields = jsonFields(this.fields);
    }

    static long jsonFields(BinlogField[] fields) {
        return Arrays.stream(fields)
                .filter(field -> field.kind() == BinlogField.FieldKind.JSON)
                .count();
    }

    public int width() {
        return width;
    }

    /** From an event of any size. The long values of an oversized one are unknown; empty if even its keys are. */
    public Optional<DecodedRows> decode(BinlogEvent event, RowLimit limit) {
        long room = limit.bytes() / 2;
        InputStream rest = event.rest();
        if (rest == null) {
            return Optional.of(decode(event.type(), event.body(), room));
        }
        AbridgedRows abridged = new AbridgedRows(fields, event.body(), rest, limit);
        try {
            return abridged.read(event.type()).map(body -> decode(event.type(), body, room)
                    .without(abridged.emptied().stream()
                            .filter(field -> decoders[field] != null)
                            .map(field -> slots[field])
                            .toArray()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /**
     * From a rows event's body, past its table number and flags.
     *
     * @param room what its compressed values may take. A value beyond that is unknown.
     */
    DecodedRows decode(int type, ByteCursor body, long room) {
        skipHeader(type, body);
        Tally tally = new Tally(room);
        RowImage first = new RowImage(body, tally);
        List<RowChange> changes = new ArrayList<>();
        switch (type) {
            case BinlogEvent.WRITE_ROWS, BinlogEvent.WRITE_ROWS_V1 -> {
                // Under a minimal image, a row of nothing but defaults has no bytes.
                do {
                    add(changes, null, first.read(null));
                } while (body.remaining() > 0 && first.count > 0);
            }
            case BinlogEvent.DELETE_ROWS, BinlogEvent.DELETE_ROWS_V1 -> {
                while (body.remaining() > 0 && first.count > 0) {
                    add(changes, first.read(null), null);
                }
            }
            default -> {
                RowImage second = new RowImage(body, tally);
                while (body.remaining() > 0 && first.count > 0) {
                    Row before = first.read(null);
                    add(changes, before, second.read(type == BinlogEvent.PARTIAL_UPDATE_ROWS ? before : null));
                }
            }
        }
        ByteCursor.require(body.remaining() == 0 && (!changes.isEmpty() || rowEnd >= 0), "no columns");
        return new DecodedRows(changes, tally.complete, tally.inflated);
    }

    /** If not, as under a minimal row image, its rows may take a thousand times its size. Leaves the cursor where it is. */
    public boolean logsEveryColumn(int type, ByteCursor body) {
        try {
            ByteCursor ahead = body.from(0);
            skipHeader(type, ahead);
            return new RowImage(ahead, new Tally(0)).count == fields.length;
        } catch (ByteCursor.Malformed reportedWhenDecoded) {
            return false;
        }
    }

    private void skipHeader(int type, ByteCursor body) {
        if (type >= BinlogEvent.WRITE_ROWS) {
            body.skip(body.little(2) - 2);
        }
        ByteCursor.require(body.packed() == fields.length, "rows of another width than their table");
    }

    /** A row that becomes history is deleted. */
    private static void add(List<RowChange> changes, @Nullable Row before, @Nullable Row after) {
        if (before != null) {
            changes.add(after == null ? new RowChange.Delete(before) : new RowChange.Update(before, after));
        } else if (after != null) {
            changes.add(new RowChange.Insert(after));
        }
    }

    /** A period ends at the highest transaction id, or at the last time that the server's version knows. */
    private boolean isCurrent(ByteCursor value) {
        if (fields[rowEnd].kind() == BinlogField.FieldKind.INTEGER) {
            return value.little(Long.BYTES) == -1;
        }
        return (value.big(4) | 1L << 31) == 0xFFFF_FFFFL && value.big(3) == 999_999;
    }

    /** What one event's rows have come to so far. */
    private static final class Tally {
        private final long room;
        private long inflated;
        private boolean complete = true;

        Tally(long room) {
            this.room = room;
        }
    }

    /** The columns that an event logs of each row before, or after, its change. */
    private final class RowImage {
        private final ByteCursor body;
        private final Tally tally;
        private final int logged;
        private final int count;

        RowImage(ByteCursor body, Tally tally) {
            this.tally = tally;
            this.body = body;
            this.logged = body.bitmap(fields.length);
            int bits = 0;
            for (int i = 0; i < fields.length; i++) {
                bits += body.bit(logged, i) ? 1 : 0;
            }
            this.count = bits;
            ByteCursor.require(rowEnd < 0 || body.bit(logged, rowEnd), "no end of its period");
        }

        /**
         * The diff bitmap has a bit for every JSON column, logged or not; the null bitmap, for logged columns.
         *
         * @param before the row that JSON diffs apply to; null if there can be none
         * @return null for a row of a system-versioned table's history
         */
        @Nullable
        Row read(@Nullable Row before) {
            int diffs = before != null && (body.packed() & PARTIAL_JSON) != 0 ? body.bitmap(jsonFields) : -1;
            int nulls = body.bitmap(count);
            boolean current = true;
            @Nullable Object[] values = new Object[width];
            for (int i = 0, seen = 0, json = 0; i < fields.length; i++) {
                boolean diff = diffs >= 0 && fields[i].kind() == BinlogField.FieldKind.JSON && body.bit(diffs, json++);
                BinlogValues.FieldDecoder decoder = decoders[i];
                Object value = BinlogValues.UNKNOWN;
                if (body.bit(logged, i)) {
                    if (body.bit(nulls, seen++)) {
                        value = null;
                    } else if (i == rowEnd) {
                        current = isCurrent(body.from(0));
                        value = value(fields[i], decoder);
                    } else if (diff
                            && decoder != null
                            && before != null
                            && before.get(slots[i]) instanceof byte[] old) {
                        value = JsonDiffs.apply(old, body.slice(fields[i].length(body)));
                    } else {
                        value = value(fields[i], diff ? null : decoder);
                    }
                }
                if (decoder != null) {
                    values[slots[i]] = value;
                    tally.complete &= value != BinlogValues.UNKNOWN;
                }
            }
            return current ? new Row(values) : null;
        }

        private boolean hasRoom(BinlogField field) {
            ByteCursor next = body.from(0);
            long length = MariaDbValues.inflatedLength(next.slice(field.length(next)));
            boolean fits = tally.inflated + length <= tally.room;
            tally.inflated += fits ? length : 0;
            return fits;
        }

        private @Nullable Object value(BinlogField field, BinlogValues.@Nullable FieldDecoder decoder) {
            if (decoder != null && (!field.compressed() || hasRoom(field))) {
                return decoder.read(body);
            }
            body.skip(field.length(body));
            return BinlogValues.UNKNOWN;
        }
    }
}
