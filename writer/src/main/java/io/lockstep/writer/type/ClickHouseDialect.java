package io.lockstep.writer.type;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.lockstep.config.Layout;
import io.lockstep.model.ColumnType;
import io.lockstep.model.Problem;
import io.lockstep.model.ValueText;
import io.lockstep.model.Verbatim;
import java.util.Arrays;
import java.util.Base64;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;

/** Chooses the encoder for each pair of a source type and a replica type, on this server and with these settings. */
public record ClickHouseDialect(ClickHouseCapabilities server, Layout layout) {
    ValueEncoder encoder(ColumnType source, ReplicaType replica) {
        boolean whole = source instanceof ColumnType.Int || source instanceof ColumnType.Bool;
        boolean unsigned = source instanceof ColumnType.Int integer && !integer.signed();
        boolean temporal = source instanceof ColumnType.Date || source instanceof ColumnType.Timestamp;
        ColumnType anyTime = new ColumnType.Timestamp(6, false);
        if (replica instanceof ReplicaType.Int integer) {
            return whole
                    ? NumberEncoders.Whole.of(integer, unsigned)
                    : through(source, new ColumnType.Int(64, integer.signed()), replica);
        } else if (replica instanceof ReplicaType.Bool) {
            return whole
                    ? new NumberEncoders.Whole(1, 0, 1, unsigned, false)
                    : through(source, new ColumnType.Bool(), replica);
        } else if (replica instanceof ReplicaType.Real real) {
            return source instanceof ColumnType.Real
                    ? new NumberEncoders.Real(real.bits())
                    : through(source, new ColumnType.Real(real.bits()), replica);
        } else if (replica instanceof ReplicaType.Decimal decimal) {
            return source instanceof ColumnType.Decimal
                    ? new NumberEncoders.Decimal(decimal)
                    : through(source, new ColumnType.Decimal(decimal.precision(), decimal.scale()), replica);
        } else if (replica instanceof ReplicaType.Day day) {
            return temporal ? TimeEncoder.of(source, day) : through(source, anyTime, replica);
        } else if (replica instanceof ReplicaType.Moment moment) {
            return temporal ? TimeEncoder.of(source, moment, server) : through(source, anyTime, replica);
        } else if (replica instanceof ReplicaType.Uuid) {
            return source instanceof ColumnType.Uuid ? new Uuids() : through(source, new ColumnType.Uuid(), replica);
        } else if (replica instanceof ReplicaType.Array array) {
            return source instanceof ColumnType.Array elements
                    ? new Lists(ColumnEncoder.of(elements.element(), array.element(), this))
                    : through(source, new ColumnType.Array(new ColumnType.Text()), replica);
        }
        return textual(source, replica);
    }

    private ValueEncoder textual(ColumnType source, ReplicaType replica) {
        Layout.BinaryForm form = source instanceof ColumnType.Bytes ? layout.binary() : Layout.BinaryForm.RAW;
        if (replica instanceof ReplicaType.Text) {
            return new Strings(source, form);
        } else if (replica instanceof ReplicaType.FixedText fixed) {
            return new FixedStrings(new Strings(source, form), fixed.length());
        } else if (replica instanceof ReplicaType.Choice choice) {
            return new Choices(source, choice);
        }
        throw new Problem.Halt("Lockstep cannot write the ClickHouse type " + ((ReplicaType.Other) replica).sql()
                + ". Give the column another type, and derive this one with an ALIAS column.");
    }

    /** Undoes the binary form, for a value that was read back as text. */
    public Object decode(ColumnType source, byte[] text) {
        if (!(source instanceof ColumnType.Bytes)) {
            return ValueText.parse(source, text);
        }
        try {
            return switch (layout.binary()) {
                case RAW -> text;
                case HEX -> HexFormat.of().parseHex(new String(text, ISO_8859_1));
                case BASE64 -> Base64.getDecoder().decode(text);
            };
        } catch (IllegalArgumentException notInThatForm) {
            return new Verbatim(new String(text, ISO_8859_1), null);
        }
    }

    /** An override may pair any two types: the value's text is then read as the replica's kind. */
    private ValueEncoder through(ColumnType source, ColumnType kind, ReplicaType replica) {
        return new Reparsed(source, kind, encoder(kind, replica));
    }

    private record Reparsed(ColumnType source, ColumnType kind, ValueEncoder encoder) implements ValueEncoder {
        @Override
        public boolean write(Object value, RowBuffer out) {
            Object parsed = ValueText.parse(kind, ValueText.format(source, value));
            return !(parsed instanceof Verbatim) && encoder.write(parsed, out);
        }

        @Override
        public void writeNearest(Object value, RowBuffer out) {
            Object parsed = ValueText.parse(kind, ValueText.format(source, value));
            if (parsed instanceof Verbatim) {
                encoder.writeZero(out);
            } else {
                new ColumnEncoder(encoder, false, false).writeNearest(parsed, out);
            }
        }

        @Override
        public void writeZero(RowBuffer out) {
            encoder.writeZero(out);
        }
    }

    private record Strings(ColumnType source, Layout.BinaryForm form) implements ValueEncoder {
        byte[] text(Object value) {
            byte[] text = ValueText.format(source, value);
            return switch (form) {
                case RAW -> text;
                case HEX -> HexFormat.of().formatHex(text).getBytes(ISO_8859_1);
                case BASE64 -> Base64.getEncoder().encode(text);
            };
        }

        @Override
        public boolean write(Object value, RowBuffer out) {
            out.string(text(value));
            return true;
        }

        @Override
        public void writeZero(RowBuffer out) {
            out.varint(0);
        }
    }

    private record FixedStrings(Strings strings, int length) implements ValueEncoder {
        @Override
        public boolean write(Object value, RowBuffer out) {
            byte[] text = strings.text(value);
            out.raw(text);
            return text.length == length;
        }

        @Override
        public void writeNearest(Object value, RowBuffer out) {
            out.raw(Arrays.copyOf(strings.text(value), length));
        }

        @Override
        public void writeZero(RowBuffer out) {
            out.raw(new byte[length]);
        }
    }

    private record Choices(ColumnType source, ReplicaType.Choice type) implements ValueEncoder {
        @Override
        public boolean write(Object value, RowBuffer out) {
            Long code = type.labels().get(new String(ValueText.format(source, value), UTF_8));
            out.number(code == null ? 0 : code, type.bits() / 8);
            return code != null;
        }

        @Override
        public void writeZero(RowBuffer out) {
            out.number(Collections.min(type.labels().values()), type.bits() / 8);
        }
    }

    private record Uuids() implements ValueEncoder {
        @Override
        public boolean write(Object value, RowBuffer out) {
            out.number(((UUID) value).getMostSignificantBits(), 8);
            out.number(((UUID) value).getLeastSignificantBits(), 8);
            return true;
        }

        @Override
        public void writeZero(RowBuffer out) {
            write(new UUID(0, 0), out);
        }
    }

    private record Lists(ColumnEncoder elements) implements ValueEncoder {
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

        @Override
        public void writeZero(RowBuffer out) {
            out.varint(0);
        }
    }
}
