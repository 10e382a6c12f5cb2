package io.lockstep.connect.sink.envelope;

import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/** Finds the shape of a record. Comparing schemas is slow, and a converter mostly gives the very same one again. */
public final class RowShapes {
    private final Map<Schemas, RowShape> shapes = new HashMap<>();
    private @Nullable Schemas last;
    private @Nullable RowShape lastShape;

    private record Schemas(
            DebeziumConnector connector, @Nullable Schema key, Schema value) {}

    public RowShape of(DebeziumConnector connector, SinkRecord record) {
        // A tombstone has only its key.
        Schemas schemas = new Schemas(
                connector,
                record.keySchema(),
                record.value() instanceof Struct value ? value.schema() : record.keySchema());
        if (lastShape == null || !schemas.equals(last)) {
            lastShape = shapes.computeIfAbsent(schemas, any -> RowShape.of(connector, schemas.key, schemas.value));
        }
        last = schemas;
        return lastShape;
    }
}
