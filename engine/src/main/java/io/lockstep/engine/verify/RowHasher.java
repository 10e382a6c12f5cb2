package io.lockstep.engine.verify;

import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;
import io.lockstep.model.Row;
import io.lockstep.model.Verbatim;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** 64-bit hashes of rows and values. Each comparison has its own seed, so no collision recurs. */
final class RowHasher {
    private final Hasher64 hasher;

    RowHasher(long seed) {
        this.hasher = Hashing.komihash5_0(seed);
    }

    /** Odd, so that no multiple of it is zero. */
    long of(Row row) {
        long print = 0;
        for (int i = 0; i < row.size(); i++) {
            print = with(print, row.get(i));
        }
        return print | 1;
    }

    long[] ofEach(Row row) {
        long[] prints = new long[row.size()];
        for (int i = 0; i < prints.length; i++) {
            prints[i] = with(0, row.get(i));
        }
        return prints;
    }

    /** Each link has a tag for its kind, so that no two rows give the same chain. */
    private long with(long print, @Nullable Object value) {
        if (value == null) {
            return link(print, '0', 0);
        } else if (value instanceof Long number) {
            return link(print, 'L', number);
        } else if (value instanceof byte[] bytes) {
            return link(print, 'B', hasher.hashBytesToLong(bytes));
        } else if (value instanceof BigDecimal decimal) {
            BigInteger digits = decimal.unscaledValue();
            long scaled = link(print, 'S', decimal.scale());
            return digits.bitLength() < Long.SIZE
                    ? link(scaled, 'D', digits.longValue())
                    : with(scaled, digits.toByteArray());
        } else if (value instanceof Number real) {
            return link(print, 'R', Double.doubleToLongBits(real.doubleValue()));
        } else if (value instanceof Boolean truth) {
            return link(print, 'T', truth ? 1 : 0);
        } else if (value instanceof UUID uuid) {
            return link(link(print, 'U', uuid.getMostSignificantBits()), 'U', uuid.getLeastSignificantBits());
        } else if (value instanceof List<?> elements) {
            long chain = link(print, 'A', elements.size());
            for (Object element : elements) {
                chain = with(chain, element);
            }
            return chain;
        }
        return link(
                print,
                'V',
                hasher.hashCharsToLong(value instanceof Verbatim verbatim ? verbatim.text() : value.toString()));
    }

    private long link(long print, char tag, long value) {
        return hasher.hashLongLongToLong(print + tag, value);
    }
}
