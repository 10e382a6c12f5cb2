package io.lockstep.telemetry.otlp;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import io.grpc.CallOptions;
import io.grpc.ClientInterceptors;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.TlsChannelCredentials;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.MetadataUtils;
import io.lockstep.config.TelemetryConfig.Export;
import io.lockstep.model.Problem;
import io.lockstep.telemetry.block.ArrowBlock;
import io.lockstep.telemetry.block.BadBlock;
import io.opentelemetry.proto.collector.logs.v1.ExportLogsPartialSuccess;
import io.opentelemetry.proto.collector.logs.v1.ExportLogsServiceRequest;
import io.opentelemetry.proto.collector.logs.v1.ExportLogsServiceResponse;
import io.opentelemetry.proto.common.v1.AnyValue;
import io.opentelemetry.proto.common.v1.KeyValue;
import io.opentelemetry.proto.logs.v1.LogRecord;
import io.opentelemetry.proto.logs.v1.ResourceLogs;
import io.opentelemetry.proto.logs.v1.ScopeLogs;
import io.opentelemetry.proto.resource.v1.Resource;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.concurrent.TimeUnit;

/** Sends Arrow blocks to a collector as pg_stat_ch does: over gRPC, one in each export. */
public final class BlockExporter implements AutoCloseable {
    private static final int SECONDS_TO_ANSWER = 30;

    private static final MethodDescriptor.Marshaller<ByteString> BYTES = new MethodDescriptor.Marshaller<>() {
        @Override
        public InputStream stream(ByteString message) {
            return message.newInput();
        }

        @Override
        public ByteString parse(InputStream message) {
            try {
                return ByteString.readFrom(message);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    };

    private final Export settings;
    private final ManagedChannel channel;

    public BlockExporter(Export settings) {
        this.settings = settings;
        this.channel = Grpc.newChannelBuilderForAddress(
                        settings.address().host(),
                        settings.address().port(),
                        settings.tls() ? TlsChannelCredentials.create() : InsecureChannelCredentials.create())
                .disableServiceConfigLookUp()
                .build();
    }

    /** Throws a {@link BadBlock} if the collector will never take it, and a {@link Problem} if it may later. */
    public void send(String format, String instance, long micros, ArrowBlock block) {
        LogRecord record = LogRecord.newBuilder()
                .setTimeUnixNano(TimeUnit.MICROSECONDS.toNanos(micros))
                .setBody(AnyValue.newBuilder().setBytesValue(block.bytes()))
                .addAttributes(text(OtlpLogs.FORMAT, format))
                .addAttributes(KeyValue.newBuilder()
                        .setKey(OtlpLogs.ROWS)
                        .setValue(AnyValue.newBuilder().setIntValue(block.rows())))
                .build();
        call(ExportLogsServiceRequest.newBuilder()
                .addResourceLogs(ResourceLogs.newBuilder()
                        .setResource(Resource.newBuilder()
                                .addAttributes(text("service.name", "lockstep"))
                                .addAttributes(text("service.instance.id", instance))
                                .addAttributes(text(OtlpLogs.FORMAT, format)))
                        .addScopeLogs(ScopeLogs.newBuilder().addLogRecords(record)))
                .build());
    }

    /** Sends an export without records, which tests the connection and the token. */
    public void probe() {
        call(ExportLogsServiceRequest.getDefaultInstance());
    }

    @Override
    public void close() {
        channel.shutdownNow();
    }

    private void call(ExportLogsServiceRequest request) {
        Metadata headers = new Metadata();
        if (settings.token() != null) {
            headers.put(OtlpLogs.AUTHORIZATION, "Bearer " + settings.token().reveal());
        }
        String collector = "The collector at " + settings.address();
        // The caller paces its retries. gRPC's own pauses would grow to two minutes.
        channel.resetConnectBackoff();
        try {
            ExportLogsPartialSuccess partial = ExportLogsServiceResponse.parseFrom(ClientCalls.blockingUnaryCall(
                            ClientInterceptors.intercept(channel, MetadataUtils.newAttachHeadersInterceptor(headers)),
                            OtlpLogs.EXPORT.toBuilder(BYTES, BYTES).build(),
                            CallOptions.DEFAULT
                                    .withCompression("gzip")
                                    .withDeadlineAfter(SECONDS_TO_ANSWER, TimeUnit.SECONDS),
                            request.toByteString()))
                    .getPartialSuccess();
            if (partial.getRejectedLogRecords() > 0) {
                throw new BadBlock(collector + " rejected a block: " + partial.getErrorMessage());
            }
        } catch (InvalidProtocolBufferException e) {
            throw new Problem.Outage(collector + " does not answer in OTLP. Check telemetry.export.endpoint.", e);
        } catch (StatusRuntimeException failure) {
            String answer = collector + " gave " + failure.getMessage() + ". ";
            Status.Code code = failure.getStatus().getCode();
            throw switch (code) {
                case INVALID_ARGUMENT -> new BadBlock(answer.strip());
                case UNAUTHENTICATED, PERMISSION_DENIED ->
                    new Problem.Refusal(answer + "Check telemetry.export.token.", failure);
                case RESOURCE_EXHAUSTED ->
                    new Problem.Outage(answer + "If that lasts, lower telemetry.export.block.bytes.", failure);
                default ->
                    new Problem.Outage(
                            answer + "If that lasts, check that telemetry.export.endpoint is its gRPC port.", failure);
            };
        }
    }

    private static KeyValue text(String key, String value) {
        return KeyValue.newBuilder()
                .setKey(key)
                .setValue(AnyValue.newBuilder().setStringValue(value))
                .build();
    }
}
