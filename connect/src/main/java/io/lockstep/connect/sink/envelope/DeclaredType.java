package io.lockstep.connect.sink.envelope;

import java.util.Locale;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;

/**
 * A column's type in its source, which records have with Debezium's {@code column.propagate.source.type}.
 *
 * @param name in upper case; empty if the record does not say
 * @param length -1 if there is none, as is {@code scale}
 */
record DeclaredType(DebeziumConnector connector, String name, int length, int scale) {
    private static final String PREFIX = "__debezium.source.column.";

    static DeclaredType of(DebeziumConnector connector, Schema schema) {
        return new DeclaredType(
                connector,
                parameter(schema, PREFIX + "type", "").toUpperCase(Locale.ROOT),
                Integer.parseInt(parameter(schema, PREFIX + "length", "-1")),
                Integer.parseInt(parameter(schema, PREFIX + "scale", "-1")));
    }

    /** For Avro, Debezium replaces some characters in the name of a field. */
    static String columnName(Field field) {
        return parameter(field.schema(), PREFIX + "name", field.name());
    }

    static String parameter(Schema schema, String name, String absent) {
        return schema.parameters() == null ? absent : schema.parameters().getOrDefault(name, absent);
    }

    boolean mysql() {
        return connector == DebeziumConnector.MYSQL;
    }

    boolean postgres() {
        return connector == DebeziumConnector.POSTGRES;
    }

    /** The digits of a second's fraction; -1 if they are not known. */
    int fractionDigits() {
        return name.isEmpty() ? -1 : mysql() ? Math.max(0, length) : scale;
    }
}
