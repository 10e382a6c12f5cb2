package io.lockstep.connect.sink.envelope;

import java.nio.ByteBuffer;
import java.util.Objects;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/** Reads fields that a connector or a version of Debezium may lack. {@code Struct.get} would give a default for NULL. */
final class Structs {
    private Structs() {}

    static @Nullable Object get(Struct struct, String name) {
        Field field = struct.schema().field(name);
        return field == null ? null : get(struct, field);
    }

    static @Nullable Object get(Struct struct, Field field) {
        return field.schema().defaultValue() == null ? struct.get(field) : struct.getWithoutDefault(field.name());
    }

    /** Empty if there is none. */
    static String text(Struct struct, String name) {
        return Objects.toString(get(struct, name), "");
    }

    /** 0 if there is none. */
    static long number(Struct struct, String name) {
        return get(struct, name) instanceof Number number ? number.longValue() : 0;
    }

    /** A converter gives bytes as an array or as a buffer. */
    static byte[] bytes(Object value) {
        if (value instanceof ByteBuffer buffer) {
            byte[] bytes = new byte[buffer.remaining()];
            buffer.duplicate().get(bytes);
            return bytes;
        }
        return (byte[]) value;
    }
}
