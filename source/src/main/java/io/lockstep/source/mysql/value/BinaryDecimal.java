package io.lockstep.source.mysql.value;

import io.lockstep.source.mysql.connection.ByteCursor;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.stream.LongStream;

/** MySQL's packed decimals: nine digits to four bytes, the first bit flipped, and all bits flipped if negative. */
final class BinaryDecimal {
    private static final int GROUP = 9;
    private static final int LONG_DIGITS = 18;
    private static final int[] BYTES = {0, 1, 1, 2, 2, 3, 3, 4, 4, 4};
    private static final long[] POWERS =
            LongStream.iterate(1, power -> power * 10).limit(GROUP + 1).toArray();

    private BinaryDecimal() {}

    static int length(int precision, int scale) {
        int whole = precision - scale;
        return (whole / GROUP + scale / GROUP) * 4 + BYTES[whole % GROUP] + BYTES[scale % GROUP];
    }

    static BigDecimal read(ByteCursor in, int precision, int scale) {
        int whole = precision - scale;
        boolean negative = false;
        long small = 0;
        BigInteger large = BigInteger.ZERO;
        for (int done = 0, digits; done < precision; done += digits) {
            digits = done < whole ? (whole - done - 1) % GROUP + 1 : Math.min(GROUP, precision - done);
            int bits = Byte.SIZE * BYTES[digits];
            long group = in.big(BYTES[digits]);
            if (done == 0) {
                negative = group >> (bits - 1) == 0;
                group ^= 1L << (bits - 1);
            }
            group ^= negative ? (1L << bits) - 1 : 0;
            ByteCursor.require(group < POWERS[digits], "a decimal with too many digits");
            if (precision <= LONG_DIGITS) {
                small = small * POWERS[digits] + group;
            } else {
                large = large.multiply(BigInteger.valueOf(POWERS[digits])).add(BigInteger.valueOf(group));
            }
        }
        return precision <= LONG_DIGITS
                ? BigDecimal.valueOf(negative ? -small : small, scale)
                : new BigDecimal(negative ? large.negate() : large, scale);
    }
}
