package io.lockstep.source.mysql;

import io.lockstep.ddl.MySqlColumn;
import io.lockstep.model.Row;
import io.lockstep.model.RowChange;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Decodes one table's rows events into rows of its replicated columns. */
final class RowDecoder {
    private static final int PARTIAL_JSON = 1;

    private final Field[] fields;
    private final BinaryValues.@Nullable Decoder[] decoders;
    private final int[] slots;
    private final int width;
    private final long jsonFields;
    private boolean complete;

    /**
     * An event's changes.
     *
     * @param complete false if some values are {@link BinaryValues#UNKNOWN}
     */
    record Decoded(List<RowChange> changes, boolean complete) {}

    RowDecoder(
            List<Field> fields,
            List<MySqlColumn> columns,
            Predicate<String> replicated,
            Function<String, UnaryOperator<byte[]>> toUtf8) {
        this.fields = fields.toArray(Field[]::new);
        this.decoders = new BinaryValues.Decoder[fields.size()];
        this.slots = new int[fields.size()];
        int next = 0;
        for (int i = 0; i < slots.length; i++) {
            if (replicated.test(columns.get(i).name())) {
                decoders[i] = BinaryValues.decoder(fields.get(i), columns.get(i), toUtf8);
                slots[i] = next++;
            }
        }
        this.width = next;
        this.jsonFields =
                fields.stream().filter(field -> field.kind() == Field.Kind.JSON).count();
    }

    int width() {
        return width;
    }

    /** From a rows event's body, past its table number and flags. */
    Decoded decode(int type, Bytes body) {
        if (type >= Event.WRITE_ROWS) {
            body.skip(body.little(2) - 2);
        }
        Bytes.require(body.packed() == fields.length, "rows of another width than their table");
        Image first = new Image(body);
        List<RowChange> changes = new ArrayList<>();
        complete = true;
        switch (type) {
            case Event.WRITE_ROWS, Event.WRITE_ROWS_V1 -> {
                // Under a minimal image, a row of nothing but defaults has no bytes.
                do {
                    changes.add(new RowChange.Insert(first.read(false)));
                } while (body.remaining() > 0 && first.count > 0);
            }
            case Event.DELETE_ROWS, Event.DELETE_ROWS_V1 -> {
                while (body.remaining() > 0 && first.count > 0) {
                    changes.add(new RowChange.Delete(first.read(false)));
                }
            }
            default -> {
                Image second = new Image(body);
                while (body.remaining() > 0 && first.count > 0) {
                    changes.add(
                            new RowChange.Update(first.read(false), second.read(type == Event.PARTIAL_UPDATE_ROWS)));
                }
            }
        }
        Bytes.require(body.remaining() == 0 && !changes.isEmpty(), "no columns");
        return new Decoded(changes, complete);
    }

    /** The columns that an event logs of each row before, or after, its change. */
    private final class Image {
        private final Bytes body;
        private final int logged;
        private final int count;

        Image(Bytes body) {
            this.body = body;
            this.logged = body.bitmap(fields.length);
            int bits = 0;
            for (int i = 0; i < fields.length; i++) {
                bits += body.bit(logged, i) ? 1 : 0;
            }
            this.count = bits;
        }

        /** The bitmap of differences has a bit for every JSON column, logged or not; that of nulls, for logged ones. */
        Row read(boolean mayHoldDifferences) {
            int differences = mayHoldDifferences && (body.packed() & PARTIAL_JSON) != 0 ? body.bitmap(jsonFields) : -1;
            int nulls = body.bitmap(count);
            @Nullable Object[] values = new Object[width];
            for (int i = 0, seen = 0, json = 0; i < fields.length; i++) {
                boolean difference =
                        differences >= 0 && fields[i].kind() == Field.Kind.JSON && body.bit(differences, json++);
                BinaryValues.Decoder decoder = decoders[i];
                Object value = BinaryValues.UNKNOWN;
                if (body.bit(logged, i)) {
                    value = body.bit(nulls, seen++) ? null : value(fields[i], difference ? null : decoder);
                }
                if (decoder != null) {
                    values[slots[i]] = value;
                    complete &= value != BinaryValues.UNKNOWN;
                }
            }
            return new Row(values);
        }

        private @Nullable Object value(Field field, BinaryValues.@Nullable Decoder decoder) {
            if (decoder != null) {
                return decoder.read(body);
            }
            body.skip(field.length(body));
            return BinaryValues.UNKNOWN;
        }
    }
}
