package io.lockstep.telemetry.otlp;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.google.protobuf.CodedOutputStream;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.EnumValueDescriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import io.opentelemetry.proto.collector.logs.v1.ExportLogsServiceRequest;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.HexFormat;

/**
 * Turns OTLP's JSON into its protobuf. Protobuf's own JsonFormat will not do: OTLP writes ids in hex, and a tree of the
 * whole request would take many times its size.
 */
final class OtlpJson {
    private static final JsonFactory JSON = JsonFactory.builder()
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxNestingDepth(64)
                    .maxStringLength(Integer.MAX_VALUE)
                    .build())
            .build();
    private static final int BUFFER_BYTES = 64;

    private OtlpJson() {}

    static byte[] toProtobuf(byte[] json) {
        try (JsonParser in = JSON.createParser(json)) {
            try {
                in.nextToken();
                byte[] request = message(in, ExportLogsServiceRequest.getDescriptor());
                require(in.nextToken() == null);
                return request;
            } catch (IOException | IllegalArgumentException e) {
                throw Intake.invalid("The body is not OTLP's JSON for logs, near byte "
                        + in.currentLocation().getByteOffset() + ".");
            }
        } catch (IOException e) {
            throw Intake.invalid("The body is not JSON in UTF-8.");
        }
    }

    private static byte[] message(JsonParser in, Descriptor type) throws IOException {
        require(in.currentToken() == JsonToken.START_OBJECT);
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        CodedOutputStream out = CodedOutputStream.newInstance(bytes, BUFFER_BYTES);
        for (String next = in.nextFieldName(); next != null; next = in.nextFieldName()) {
            String name = next;
            FieldDescriptor field = type.getFields().stream()
                    .filter(known ->
                            known.getJsonName().equals(name) || known.getName().equals(name))
                    .findFirst()
                    .orElse(null);
            if (in.nextToken() == JsonToken.VALUE_NULL || field == null) {
                // OTLP wants unknown fields passed over. At the top, one is another signal, whose data would be lost.
                require(field != null || !name.startsWith("resource"));
                in.skipChildren();
            } else if (field.isRepeated()) {
                require(in.currentToken() == JsonToken.START_ARRAY);
                while (in.nextToken() != JsonToken.END_ARRAY) {
                    value(in, field, out);
                }
            } else {
                value(in, field, out);
            }
        }
        out.flush();
        return bytes.toByteArray();
    }

    private static void value(JsonParser in, FieldDescriptor field, CodedOutputStream out) throws IOException {
        int number = field.getNumber();
        require(field.getType() == FieldDescriptor.Type.MESSAGE
                || in.currentToken().isScalarValue());
        switch (field.getType()) {
            case MESSAGE -> out.writeByteArray(number, message(in, field.getMessageType()));
            case STRING -> out.writeString(number, in.getText());
            case BYTES ->
                out.writeByteArray(
                        number,
                        field.getName().endsWith("_id") ? HexFormat.of().parseHex(in.getText()) : in.getBinaryValue());
            case BOOL -> out.writeBool(number, in.getBooleanValue());
            case DOUBLE -> out.writeDouble(number, Double.parseDouble(in.getText()));
            case FIXED64 -> out.writeFixed64(number, Long.parseUnsignedLong(in.getText()));
            case FIXED32 -> out.writeFixed32(number, Integer.parseUnsignedInt(in.getText()));
            case ENUM -> {
                EnumValueDescriptor named = field.getEnumType().findValueByName(in.getText());
                out.writeEnum(number, named == null ? Integer.parseInt(in.getText()) : named.getNumber());
            }
            default -> out.writeInt64(number, Long.parseLong(in.getText()));
        }
    }

    private static void require(boolean holds) {
        if (!holds) {
            throw new IllegalArgumentException();
        }
    }
}
