package io.lockstep.writer.type;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;

/** Integers, floats and decimals. */
final class NumberEncoders {
    private NumberEncoders() {}

    /** {@code unsignedSource}: a negative {@code Long} stands for 2^63 or more. */
    record Whole(int width, long min, long max, boolean unsignedSource, boolean holdsHuge) implements ValueEncoder {
        static Whole of(ReplicaType.Int type, boolean unsignedSource) {
            return new Whole(
                    type.bits() / 8,
                    type.min().max(BigInteger.valueOf(Long.MIN_VALUE)).longValue(),
                    type.max().min(BigInteger.valueOf(Long.MAX_VALUE)).longValue(),
                    unsignedSource,
                    type.max().bitLength() >= 64);
        }

        @Override
        public boolean write(Object value, RowBuffer out) {
            long number = number(value);
            boolean huge = unsignedSource && number < 0;
            if (huge ? !holdsHuge : number < min || number > max) {
                return false;
            }
            extended(number, number < 0 && !huge, width, out);
            return true;
        }

        @Override
        public void writeNearest(Object value, RowBuffer out) {
            long nearest = number(value) < min && !unsignedSource ? min : max;
            extended(nearest, nearest < 0, width, out);
        }

        @Override
        public void writeZero(RowBuffer out) {
            extended(0, false, width, out);
        }

        private static long number(Object value) {
            return value instanceof Long number ? number : (Boolean) value ? 1 : 0;
        }
    }

    record Real(int bits) implements ValueEncoder {
        @Override
        public boolean write(Object value, RowBuffer out) {
            double number = ((Number) value).doubleValue();
            writeNearest(value, out);
            return bits == 64 || Double.compare((float) number, number) == 0;
        }

        @Override
        public void writeNearest(Object value, RowBuffer out) {
            Number number = (Number) value;
            out.number(
                    bits == 64
                            ? Double.doubleToLongBits(number.doubleValue())
                            : Float.floatToIntBits(number.floatValue()),
                    bits / 8);
        }

        @Override
        public void writeZero(RowBuffer out) {
            out.number(0, bits / 8);
        }
    }

    record Decimal(ReplicaType.Decimal type) implements ValueEncoder {
        @Override
        public boolean write(Object value, RowBuffer out) {
            BigDecimal exact = (BigDecimal) value;
            BigDecimal scaled = exact.setScale(type.scale(), RoundingMode.HALF_UP);
            if (scaled.precision() > type.precision() || scaled.compareTo(exact) != 0) {
                return false;
            }
            if (scaled.precision() <= 18) {
                long unscaled = scaled.scaleByPowerOfTen(type.scale()).longValue();
                extended(unscaled, unscaled < 0, type.width(), out);
                return true;
            }
            BigInteger unscaled = scaled.unscaledValue();
            for (int bit = 0; bit < 8 * type.width(); bit += 64) {
                out.number(unscaled.shiftRight(bit).longValue(), 8);
            }
            return true;
        }

        @Override
        public void writeNearest(Object value, RowBuffer out) {
            BigDecimal most =
                    new BigDecimal(BigInteger.TEN.pow(type.precision()).subtract(BigInteger.ONE), type.scale());
            write(
                    ((BigDecimal) value)
                            .setScale(type.scale(), RoundingMode.HALF_UP)
                            .min(most)
                            .max(most.negate()),
                    out);
        }

        @Override
        public void writeZero(RowBuffer out) {
            extended(0, false, type.width(), out);
        }
    }

    private static void extended(long low, boolean negative, int width, RowBuffer out) {
        out.number(low, Math.min(width, 8));
        for (int written = 8; written < width; written += 8) {
            out.number(negative ? -1 : 0, 8);
        }
    }
}
