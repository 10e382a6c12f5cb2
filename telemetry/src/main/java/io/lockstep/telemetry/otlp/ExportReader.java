package io.lockstep.telemetry.otlp;

import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.UnsafeByteOperations;
import com.google.protobuf.WireFormat;
import io.grpc.Status;
import io.opentelemetry.proto.collector.logs.v1.ExportLogsServiceRequest;
import io.opentelemetry.proto.common.v1.InstrumentationScope;
import io.opentelemetry.proto.logs.v1.LogRecord;
import io.opentelemetry.proto.logs.v1.ResourceLogs;
import io.opentelemetry.proto.logs.v1.ScopeLogs;
import io.opentelemetry.proto.resource.v1.Resource;
import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;

/**
 * Reads an export one record at a time, since parsed as a whole it can take forty times its size. A record's body stays
 * a view of the request's bytes.
 */
final class ExportReader {
    /** In one record, resource or scope. */
    private static final int MAX_FIELDS = 20_000;

    private static final int MAX_DEPTH = 64;

    /** About what an empty record takes as a row, and a field once it is parsed. */
    private static final int FIELD_BYTES = 64;

    /** How deep in a record the value of its body is, and that of an attribute. What lies deeper is stored as JSON. */
    private static final int BODY_DEPTH = 1;

    private static final int ATTRIBUTE_DEPTH = 2;

    private final ByteString request;
    private long rowBytes;
    private long largestRecord;

    record Entry(Resource resource, InstrumentationScope scope, LogRecord record) {}

    private interface Part {
        void accept(ByteString bytes) throws IOException;
    }

    /** Gives the reader of a scope's records. */
    private interface ScopeReader {
        Part open(ByteString resource, ByteString scope) throws IOException;
    }

    /** Weighs the request without parsing it. Refuses it if its rows would outgrow it by over {@code maxBytes}. */
    ExportReader(byte[] bytes, long maxBytes) {
        request = UnsafeByteOperations.unsafeWrap(bytes);
        walk((resource, scope) -> {
            long shared =
                    weight(resource, Resource.getDescriptor()) + weight(scope, InstrumentationScope.getDescriptor());
            grow(resource.size(), maxBytes);
            return record -> {
                largestRecord = Math.max(largestRecord, shared + weight(record, LogRecord.getDescriptor()));
                grow(FIELD_BYTES + resource.size() + scope.size() + record.size(), maxBytes);
            };
        });
    }

    /** The most that one record takes once it is parsed, leaving out a body of bytes. */
    long largestRecord() {
        return largestRecord;
    }

    /** Gives no record unless all are well-formed. */
    void read(Consumer<Entry> entries) {
        for (Consumer<Entry> pass : List.<Consumer<Entry>>of(entry -> {}, entries)) {
            walk((resourceBytes, scopeBytes) -> {
                Resource resource = Resource.parseFrom(resourceBytes);
                InstrumentationScope scope = InstrumentationScope.parseFrom(scopeBytes);
                return record -> pass.accept(new Entry(resource, scope, LogRecord.parseFrom(open(record))));
            });
        }
    }

    private void grow(long bytes, long maxBytes) {
        rowBytes += bytes;
        if (rowBytes > maxBytes + request.size()) {
            throw exhausted("With each record's resource, the request grows by more than " + maxBytes
                    + " bytes. Send fewer records, or raise telemetry.otlp.max.block.bytes.");
        }
    }

    private void walk(ScopeReader reader) {
        try {
            parts(request, ExportLogsServiceRequest.RESOURCE_LOGS_FIELD_NUMBER, resourceLogs -> {
                ByteString resource = merged(resourceLogs, ResourceLogs.RESOURCE_FIELD_NUMBER);
                parts(
                        resourceLogs,
                        ResourceLogs.SCOPE_LOGS_FIELD_NUMBER,
                        scopeLogs -> parts(
                                scopeLogs,
                                ScopeLogs.LOG_RECORDS_FIELD_NUMBER,
                                reader.open(resource, merged(scopeLogs, ScopeLogs.SCOPE_FIELD_NUMBER))));
            });
        } catch (IOException e) {
            throw Intake.invalid("The request is not OTLP's protobuf for logs: " + e.getMessage());
        }
    }

    /** A message that comes in several parts is those parts joined. */
    private static ByteString merged(ByteString message, int field) throws IOException {
        ByteString.Output joined = ByteString.newOutput();
        parts(message, field, part -> {
            if (joined.size() + part.size() > MAX_FIELDS * FIELD_BYTES) {
                throw exhausted("A resource or scope has more than " + MAX_FIELDS * FIELD_BYTES + " bytes.");
            }
            part.writeTo(joined);
        });
        return joined.toByteString();
    }

    private static void parts(ByteString message, int field, Part each) throws IOException {
        CodedInputStream in = open(message);
        for (int tag = in.readTag(); tag != 0; tag = in.readTag()) {
            if (WireFormat.getTagFieldNumber(tag) == field && isDelimited(tag)) {
                each.accept(in.readBytes());
            } else if (WireFormat.getTagFieldNumber(tag) == field) {
                throw new IOException("a field has the wrong type");
            } else {
                skip(in, tag);
            }
        }
    }

    private static long weight(ByteString message, Descriptor type) throws IOException {
        Scale scale = new Scale();
        scale.add(message, type, 0);
        return scale.fields * FIELD_BYTES + scale.textBytes;
    }

    private static void skip(CodedInputStream in, int tag) throws IOException {
        if (WireFormat.getTagWireType(tag) == WireFormat.WIRETYPE_START_GROUP || !in.skipField(tag)) {
            throw new IOException("it has a group");
        }
    }

    private static boolean isDelimited(int tag) {
        return WireFormat.getTagWireType(tag) == WireFormat.WIRETYPE_LENGTH_DELIMITED;
    }

    private static CodedInputStream open(ByteString bytes) {
        CodedInputStream in = bytes.newCodedInput();
        in.enableAliasing(true);
        return in;
    }

    private static RuntimeException exhausted(String why) {
        return Status.RESOURCE_EXHAUSTED.withDescription(why).asRuntimeException();
    }

    private static final class Scale {
        private long fields;
        private long textBytes;

        void add(ByteString message, Descriptor type, int depth) throws IOException {
            if (depth > MAX_DEPTH) {
                throw new IOException("its values are nested more than " + MAX_DEPTH + " deep");
            }
            CodedInputStream in = open(message);
            for (int tag = in.readTag(); tag != 0; tag = in.readTag()) {
                FieldDescriptor field = type.findFieldByNumber(WireFormat.getTagFieldNumber(tag));
                fields++;
                if (field == null || !isDelimited(tag)) {
                    skip(in, tag);
                } else if (field.getType() == FieldDescriptor.Type.MESSAGE) {
                    add(in.readBytes(), field.getMessageType(), depth + 1);
                } else if (depth > ATTRIBUTE_DEPTH) {
                    fields += in.readBytes().size() / FIELD_BYTES;
                } else if (depth == BODY_DEPTH && field.getType() == FieldDescriptor.Type.BYTES) {
                    skip(in, tag);
                } else {
                    textBytes += in.readBytes().size();
                }
                if (fields > MAX_FIELDS) {
                    throw exhausted("A record, scope or resource has more than " + MAX_FIELDS + " fields, counting one"
                            + " for each " + FIELD_BYTES + " bytes in a list or map. Send smaller ones.");
                }
            }
        }
    }
}
