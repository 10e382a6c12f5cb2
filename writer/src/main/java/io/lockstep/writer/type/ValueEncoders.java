package io.lockstep.writer.type;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.lockstep.config.Layout;
import io.lockstep.model.ColumnType;
import io.lockstep.model.Infinity;
import io.lockstep.model.Problem;
import io.lockstep.model.ValueText;
import io.lockstep.model.Verbatim;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import java.util.function.Function;

/** Chooses the encoder for each pair of a source type and a ClickHouse type, and holds all but {@link TimeEncoder}. */
final class ValueEncoders {
    private ValueEncoders() {}

    static ValueEncoder of(ColumnType source, ReplicaType replica, ClickHouseDialect dialect, boolean key) {
        // An override may pair any two types: a value's text is then parsed as a type that the encoder takes.
        Function<ColumnType, ValueEncoder> via =
                type -> new ConvertingEncoder(source, type, ColumnEncoder.of(type, replica, dialect), key);
        boolean integral = source instanceof ColumnType.Int || source instanceof ColumnType.Bool;
        boolean unsigned = source instanceof ColumnType.Int integer && !integer.signed();
        boolean temporal = source instanceof ColumnType.Date || source instanceof ColumnType.Timestamp;
        ColumnType anyTime = new ColumnType.Timestamp(6, false);
        int reserved = key && dialect.endless(source) ? 1 : 0;
        if (replica instanceof ReplicaType.IntType integer) {
            return integral ? IntEncoder.of(integer, unsigned) : via.apply(new ColumnType.Int(64, integer.signed()));
        } else if (replica instanceof ReplicaType.BoolType) {
            return integral ? new IntEncoder(1, 0, 1, unsigned, false) : via.apply(new ColumnType.Bool());
        } else if (replica instanceof ReplicaType.FloatType real) {
            return source instanceof ColumnType.Real
                    ? new FloatEncoder(real.bits())
                    : via.apply(new ColumnType.Real(real.bits()));
        } else if (replica instanceof ReplicaType.DecimalType decimal) {
            return source instanceof ColumnType.Decimal
                    ? new DecimalEncoder(decimal)
                    : via.apply(new ColumnType.Decimal(decimal.precision(), decimal.scale()));
        } else if (replica instanceof ReplicaType.DateType day) {
            return temporal
                    ? TimeEncoder.of(source, day, reserved)
                    : via.apply(key ? new ColumnType.Date(false) : anyTime);
        } else if (replica instanceof ReplicaType.DateTimeType moment) {
            return temporal
                    ? TimeEncoder.of(source, moment, dialect, reserved)
                    : via.apply(key ? new ColumnType.Timestamp(Math.min(6, moment.precision()), false) : anyTime);
        } else if (replica instanceof ReplicaType.UuidType) {
            return source instanceof ColumnType.Uuid ? ValueEncoders::writeUuid : via.apply(new ColumnType.Uuid());
        } else if (replica instanceof ReplicaType.ArrayType array) {
            return source instanceof ColumnType.Array elements
                    ? new ArrayEncoder(ColumnEncoder.of(elements.element(), array.element(), dialect, key))
                    : via.apply(new ColumnType.Array(new ColumnType.Text()));
        }
        Layout.BinaryForm form =
                source instanceof ColumnType.Bytes ? dialect.layout().binary() : Layout.BinaryForm.RAW;
        if (replica instanceof ReplicaType.StringType) {
            return new StringEncoder(source, form);
        } else if (replica instanceof ReplicaType.FixedStringType fixed) {
            return new FixedStringEncoder(source, form, fixed.length());
        } else if (replica instanceof ReplicaType.EnumType enumType) {
            return (value, out) -> {
                Long code = enumType.labels().get(new String(ValueText.format(source, value), UTF_8));
                out.number(code == null ? 0 : code, enumType.bits() / 8);
                return code != null;
            };
        }
        String sql = ((ReplicaType.UnsupportedType) replica).sql();
        throw new Problem.Halt("Lockstep cannot write the ClickHouse type " + sql
                + ". Give the column another type, and derive this one with an ALIAS column.");
    }

    private static byte[] text(ColumnType source, Object value, Layout.BinaryForm form) {
        byte[] text = ValueText.format(source, value);
        return switch (form) {
            case RAW -> text;
            case HEX -> HexFormat.of().formatHex(text).getBytes(ISO_8859_1);
            case BASE64 -> Base64.getEncoder().encode(text);
        };
    }

    private static boolean writeUuid(Object value, RowBuffer out) {
        out.number(((UUID) value).getMostSignificantBits(), 8);
        out.number(((UUID) value).getLeastSignificantBits(), 8);
        return true;
    }

    private record ConvertingEncoder(ColumnType source, ColumnType parsedAs, ColumnEncoder encoder, boolean key)
            implements ValueEncoder {
        @Override
        public boolean write(Object value, RowBuffer out) {
            byte[] text = ValueText.format(source, value);
            Object parsed = ValueText.parse(parsedAs, text);
            return encoder.write(parsed, out) && (!key || isOnlyForm(text, parsed));
        }

        /** Of all that become one value, such as '7' and '007', or two numbers that round alike, a key takes one. */
        private boolean isOnlyForm(byte[] text, Object parsed) {
            byte[] usual = ValueText.format(parsedAs, parsed);
            if (source instanceof ColumnType.Int || source instanceof ColumnType.Decimal) {
                return !(parsedAs instanceof ColumnType.Real)
                        || (Double.isFinite(((Number) parsed).doubleValue())
                                && number(text).compareTo(number(usual)) == 0);
            }
            boolean oneSpelling = source instanceof ColumnType.Real || source instanceof ColumnType.Bool;
            return oneSpelling || (!(parsed instanceof Infinity) && Arrays.equals(text, usual));
        }

        private static BigDecimal number(byte[] text) {
            return new BigDecimal(new String(text, UTF_8));
        }

        @Override
        public void writeNearest(Object value, RowBuffer out) {
            Object parsed = ValueText.parse(parsedAs, ValueText.format(source, value));
            encoder.writeNearest(parsed instanceof Verbatim ? null : parsed, out);
        }
    }

    record StringEncoder(ColumnType source, Layout.BinaryForm form) implements ValueEncoder {
        @Override
        public boolean write(Object value, RowBuffer out) {
            out.string(text(source, value, form));
            return true;
        }
    }

    private record FixedStringEncoder(ColumnType source, Layout.BinaryForm form, int length) implements ValueEncoder {
        @Override
        public boolean write(Object value, RowBuffer out) {
            byte[] text = text(source, value, form);
            out.raw(text);
            return text.length == length;
        }

        @Override
        public void writeNearest(Object value, RowBuffer out) {
            out.raw(Arrays.copyOf(text(source, value, form), length));
        }
    }

    private record ArrayEncoder(ColumnEncoder elements) implements ValueEncoder {
        @Override
        public boolean write(Object value, RowBuffer out) {
            List<?> list = (List<?>) value;
            out.varint(list.size());
            return list.stream().allMatch(element -> elements.write(element, out));
        }

        @Override
        public void writeNearest(Object value, RowBuffer out) {
            List<?> list = (List<?>) value;
            out.varint(list.size());
            list.forEach(element -> elements.writeNearest(element, out));
        }
    }

    /** {@code unsignedSource}: a negative {@code Long} stands for 2^63 or more. */
    record IntEncoder(int width, long min, long max, boolean unsignedSource, boolean holdsUnsigned64)
            implements ValueEncoder {
        static IntEncoder of(ReplicaType.IntType type, boolean unsignedSource) {
            long min = type.min().max(BigInteger.valueOf(Long.MIN_VALUE)).longValue();
            long max = type.max().min(BigInteger.valueOf(Long.MAX_VALUE)).longValue();
            return new IntEncoder(
                    type.width(), min, max, unsignedSource, type.max().bitLength() >= 64);
        }

        @Override
        public boolean write(Object value, RowBuffer out) {
            long number = number(value);
            boolean aboveLong = unsignedSource && number < 0;
            if (aboveLong ? !holdsUnsigned64 : number < min || number > max) {
                return false;
            }
            out.wideNumber(number, number < 0 && !aboveLong, width);
            return true;
        }

        @Override
        public void writeNearest(Object value, RowBuffer out) {
            long nearest = number(value) < min && !unsignedSource ? min : max;
            out.wideNumber(nearest, nearest < 0, width);
        }

        private static long number(Object value) {
            return value instanceof Long number ? number : (Boolean) value ? 1 : 0;
        }
    }

    private record FloatEncoder(int bits) implements ValueEncoder {
        @Override
        public boolean write(Object value, RowBuffer out) {
            double number = ((Number) value).doubleValue();
            writeNearest(value, out);
            return bits == 64 || Double.compare((float) number, number) == 0;
        }

        @Override
        public void writeNearest(Object value, RowBuffer out) {
            double number = ((Number) value).doubleValue();
            out.number(bits == 64 ? Double.doubleToLongBits(number) : Float.floatToIntBits((float) number), bits / 8);
        }
    }

    private record DecimalEncoder(ReplicaType.DecimalType type) implements ValueEncoder {
        @Override
        public boolean write(Object value, RowBuffer out) {
            BigDecimal exact = (BigDecimal) value;
            BigDecimal scaled = exact.setScale(type.scale(), RoundingMode.HALF_UP);
            if (scaled.precision() > type.precision() || scaled.compareTo(exact) != 0) {
                return false;
            }
            if (scaled.precision() <= 18) {
                long unscaled = scaled.scaleByPowerOfTen(type.scale()).longValue();
                out.wideNumber(unscaled, unscaled < 0, type.width());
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
            BigInteger nines = BigInteger.TEN.pow(type.precision()).subtract(BigInteger.ONE);
            BigDecimal most = new BigDecimal(nines, type.scale());
            BigDecimal rounded = ((BigDecimal) value).setScale(type.scale(), RoundingMode.HALF_UP);
            write(rounded.min(most).max(most.negate()), out);
        }
    }
}
