package io.lockstep.writer.type;

import io.lockstep.model.ColumnType;
import io.lockstep.model.Infinity;
import io.lockstep.model.Verbatim;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a source value reads back as from a replica that is right. That is the value itself, unless an override respells
 * it, or it has a stand-in: the end of a range for an infinity, or under {@code on.unfit.value: nearest} the nearest.
 */
public final class ExpectedValue {
    private final ColumnType source;
    private final ColumnType kind;
    private final boolean respelt;
    private final boolean clamps;
    private final boolean textual;
    private final ColumnEncoder encoder;
    private final ValueDecoder decoder;
    private final @Nullable ExpectedValue elements;

    public ExpectedValue(ColumnType source, ReplicaType replica, ClickHouseDialect dialect, boolean clamps) {
        this.source = source;
        this.kind = ValueDecoder.kind(source, replica.bare());
        this.respelt = !kind.equals(source);
        this.clamps = clamps;
        this.textual = replica.bare() instanceof ReplicaType.Text;
        this.encoder = ColumnEncoder.of(source, replica, dialect);
        this.decoder = ValueDecoder.of(source, replica, dialect);
        this.elements = source instanceof ColumnType.Array array && replica instanceof ReplicaType.Array held
                ? new ExpectedValue(array.element(), held.element(), dialect, clamps)
                : null;
    }

    public @Nullable Object of(@Nullable Object value) {
        if (elements != null && value instanceof List<?> list) {
            return list.stream().map(elements::of).toList();
        }
        if (value instanceof Infinity || (clamps && !encoder.holds(value))) {
            return standIn(value);
        }
        if (textual && (value instanceof Verbatim || source instanceof ColumnType.Array)) {
            return ValueDecoder.convert(value, source, source);
        }
        if (!respelt) {
            return value;
        }
        Object held = ValueDecoder.convert(value, source, kind);
        return held instanceof Verbatim ? value : ValueDecoder.convert(held, kind, source);
    }

    private @Nullable Object standIn(@Nullable Object value) {
        RowBuffer encoded = new RowBuffer();
        encoder.writeNearest(value, encoded);
        try {
            return decoder.read(new RowInput(new ByteArrayInputStream(encoded.toArray()), encoded.size()));
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        }
    }
}
