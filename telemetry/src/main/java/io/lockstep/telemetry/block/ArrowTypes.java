package io.lockstep.telemetry.block;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.arrow.flatbuf.Decimal;
import org.apache.arrow.flatbuf.Field;
import org.apache.arrow.flatbuf.FloatingPoint;
import org.apache.arrow.flatbuf.Int;
import org.apache.arrow.flatbuf.Precision;
import org.apache.arrow.flatbuf.Schema;
import org.apache.arrow.flatbuf.Timestamp;
import org.apache.arrow.flatbuf.Type;

/** The ClickHouse type that holds every value of an Arrow column. */
public final class ArrowTypes {
    /** In a block, and in a table that blocks add columns to. */
    public static final int MAX_COLUMNS = 256;

    private static final int MAX_NAME_BYTES = 128;
    private static final int MAX_DEPTH = 3;

    private ArrowTypes() {}

    static Map<String, String> columns(Schema schema) {
        if (schema.fieldsLength() < 1 || schema.fieldsLength() > MAX_COLUMNS) {
            throw new BadBlock("A block must have from 1 to " + MAX_COLUMNS + " columns.");
        }
        Map<String, String> columns = new LinkedHashMap<>();
        for (int i = 0; i < schema.fieldsLength(); i++) {
            Field field = schema.fields(i);
            if (field.nameAsByteBuffer().remaining() > MAX_NAME_BYTES) {
                throw new BadBlock("A column's name may have at most " + MAX_NAME_BYTES + " bytes.");
            }
            if (columns.put(field.name(), type(field.name(), field, 0)) != null) {
                throw new BadBlock("The block has the column " + field.name() + " twice. Send it once.");
            }
        }
        return Collections.unmodifiableMap(columns);
    }

    private static String type(String column, Field field, int depth) {
        return switch (depth > MAX_DEPTH ? Type.NONE : field.typeType()) {
            case Type.Bool -> "Bool";
            case Type.Int -> {
                Int integer = (Int) field.type(new Int());
                if (Integer.bitCount(integer.bitWidth()) != 1 || integer.bitWidth() < 8 || integer.bitWidth() > 64) {
                    throw unsupported(column);
                }
                yield (integer.isSigned() ? "Int" : "UInt") + integer.bitWidth();
            }
            case Type.FloatingPoint ->
                ((FloatingPoint) field.type(new FloatingPoint())).precision() == Precision.DOUBLE
                        ? "Float64"
                        : "Float32";
            case Type.Decimal -> {
                Decimal decimal = (Decimal) field.type(new Decimal());
                if (decimal.scale() < 0
                        || decimal.precision() < Math.max(1, decimal.scale())
                        || decimal.precision() > 76) {
                    throw unsupported(column);
                }
                yield "Decimal(" + decimal.precision() + ", " + decimal.scale() + ")";
            }
            case Type.Utf8,
                    Type.LargeUtf8,
                    Type.Utf8View,
                    Type.Binary,
                    Type.LargeBinary,
                    Type.BinaryView,
                    Type.FixedSizeBinary -> field.dictionary() == null ? "String" : "LowCardinality(String)";
            // The units are seconds, and then each a thousandth of the last.
            case Type.Timestamp ->
                "DateTime64(" + 3 * (((Timestamp) field.type(new Timestamp())).unit() & 3) + ", 'UTC')";
            case Type.List, Type.LargeList -> "Array(" + type(column, field.children(0), depth + 1) + ")";
            case Type.Map -> {
                Field entry = field.children(0);
                yield "Map(" + type(column, entry.children(0), depth + 1) + ", "
                        + type(column, entry.children(1), depth + 1) + ")";
            }
            default -> throw unsupported(column);
        };
    }

    private static BadBlock unsupported(String column) {
        return new BadBlock("The column " + column + " has a type that is not stored. Send numbers, strings, Booleans,"
                + " timestamps, or lists and maps of those.");
    }
}
