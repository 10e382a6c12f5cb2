package io.lockstep.telemetry.otlp;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.protobuf.ByteString;
import io.lockstep.writer.type.RowBuffer;
import io.opentelemetry.proto.common.v1.AnyValue;
import io.opentelemetry.proto.common.v1.KeyValue;
import io.opentelemetry.proto.logs.v1.LogRecord;
import java.util.HexFormat;
import java.util.List;

/** Writes log records as rows of the default table. Strings and bytes stay as they are, and all else becomes JSON. */
final class LogRows {
    private static final JsonNodeFactory NODES = JsonNodeFactory.instance;

    /** A longer value is not copied. */
    private static final int COPIED_BYTES = 4096;

    private final RowBuffer row = new RowBuffer();
    private ByteString earlier = ByteString.EMPTY;

    int size() {
        return earlier.size() + row.size();
    }

    /** All that was written since the last call. */
    ByteString take() {
        ByteString all = earlier.concat(ByteString.copyFrom(row.view()));
        earlier = ByteString.EMPTY;
        row.truncate(0);
        return all;
    }

    /** A record that has no time is dated now. */
    void write(ExportReader.Entry entry, String format, long nowNanos) {
        LogRecord record = entry.record();
        long observed = record.getObservedTimeUnixNano() > 0 ? record.getObservedTimeUnixNano() : nowNanos;
        row.number(record.getTimeUnixNano() > 0 ? record.getTimeUnixNano() : observed, Long.BYTES);
        row.number(observed, Long.BYTES);
        row.string(format);
        row.string(record.getSeverityText());
        row.number(record.getSeverityNumberValue(), Integer.BYTES);
        row.number(record.getFlags(), Integer.BYTES);
        row.string(record.getEventName());
        write(record.getBody());
        row.string(HexFormat.of().formatHex(record.getTraceId().toByteArray()));
        row.string(HexFormat.of().formatHex(record.getSpanId().toByteArray()));
        row.string(entry.scope().getName());
        row.string(entry.scope().getVersion());
        write(record.getAttributesList());
        write(entry.scope().getAttributesList());
        write(entry.resource().getAttributesList());
    }

    private void write(List<KeyValue> attributes) {
        row.varint(attributes.size());
        for (KeyValue attribute : attributes) {
            row.string(attribute.getKey());
            write(attribute.getValue());
        }
    }

    private void write(AnyValue value) {
        ByteString bytes =
                switch (value.getValueCase()) {
                    case STRING_VALUE -> value.getStringValueBytes();
                    case BYTES_VALUE -> value.getBytesValue();
                    case VALUE_NOT_SET -> ByteString.EMPTY;
                    default -> ByteString.copyFromUtf8(json(value).toString());
                };
        row.varint(bytes.size());
        if (bytes.size() > COPIED_BYTES) {
            earlier = take().concat(bytes);
        } else {
            row.raw(bytes.toByteArray());
        }
    }

    private static JsonNode json(AnyValue value) {
        return switch (value.getValueCase()) {
            case STRING_VALUE -> NODES.textNode(value.getStringValue());
            case BYTES_VALUE -> NODES.binaryNode(value.getBytesValue().toByteArray());
            case BOOL_VALUE -> NODES.booleanNode(value.getBoolValue());
            case INT_VALUE -> NODES.numberNode(value.getIntValue());
            case DOUBLE_VALUE -> NODES.numberNode(value.getDoubleValue());
            case ARRAY_VALUE -> {
                ArrayNode array = NODES.arrayNode();
                value.getArrayValue().getValuesList().forEach(item -> array.add(json(item)));
                yield array;
            }
            case KVLIST_VALUE -> {
                ObjectNode object = NODES.objectNode();
                value.getKvlistValue()
                        .getValuesList()
                        .forEach(pair -> object.set(pair.getKey(), json(pair.getValue())));
                yield object;
            }
            default -> NODES.nullNode();
        };
    }
}
