package io.lockstep.engine.verify;

import com.dynatrace.hash4j.hashing.HashStream64;
import com.dynatrace.hash4j.hashing.Hashing;
import io.lockstep.model.Row;
import io.lockstep.model.Verbatim;
import java.math.BigDecimal;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** 64-bit hashes of rows and values, for one thread. Each comparison has its own seed, so no collision recurs. */
final class Fingerprints {
    private final HashStream64 stream;

    Fingerprints(long seed) {
        this.stream = Hashing.komihash5_0(seed).hashStream();
    }

    /** Odd, so that no multiple of it is zero. */
    long of(Row row) {
        stream.reset();
        for (int i = 0; i < row.size(); i++) {
            put(row.get(i));
        }
        return stream.getAsLong() | 1;
    }

    long[] ofEach(Row row) {
        long[] prints = new long[row.size()];
        for (int i = 0; i < prints.length; i++) {
            stream.reset();
            put(row.get(i));
            prints[i] = stream.getAsLong();
        }
        return prints;
    }

    /** Each value ends with its length and a tag, so that no two rows give the same bytes. */
    private void put(@Nullable Object value) {
        if (value == null) {
            stream.putChar('0');
        } else if (value instanceof Long number) {
            stream.putLong(number).putChar('L');
        } else if (value instanceof byte[] bytes) {
            stream.putByteArray(bytes).putChar('B');
        } else if (value instanceof BigDecimal decimal) {
            stream.putByteArray(decimal.unscaledValue().toByteArray())
                    .putInt(decimal.scale())
                    .putChar('D');
        } else if (value instanceof Number real) {
            stream.putLong(Double.doubleToLongBits(real.doubleValue())).putChar('R');
        } else if (value instanceof Boolean truth) {
            stream.putBoolean(truth).putChar('T');
        } else if (value instanceof UUID uuid) {
            stream.putUUID(uuid).putChar('U');
        } else if (value instanceof List<?> elements) {
            elements.forEach(this::put);
            stream.putInt(elements.size()).putChar('A');
        } else {
            stream.putString(value instanceof Verbatim verbatim ? verbatim.text() : value.toString())
                    .putChar('V');
        }
    }
}
