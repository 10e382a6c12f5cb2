package io.lockstep.telemetry.otlp;

import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import java.io.InputStream;

/** The names on the wire. Messages pass as streams, so that the receiver decides when and how much of one it reads. */
final class OtlpLogs {
    static final String SERVICE = "opentelemetry.proto.collector.logs.v1.LogsService";
    static final String FORMAT = "pg_stat_ch.block_format";
    static final String ROWS = "pg_stat_ch.block_rows";
    static final Metadata.Key<String> AUTHORIZATION =
            Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER);

    private static final MethodDescriptor.Marshaller<InputStream> UNPARSED = new MethodDescriptor.Marshaller<>() {
        @Override
        public InputStream stream(InputStream message) {
            return message;
        }

        @Override
        public InputStream parse(InputStream message) {
            return message;
        }
    };

    static final MethodDescriptor<InputStream, InputStream> EXPORT = MethodDescriptor.newBuilder(UNPARSED, UNPARSED)
            .setType(MethodDescriptor.MethodType.UNARY)
            .setFullMethodName(MethodDescriptor.generateFullMethodName(SERVICE, "Export"))
            .build();

    private OtlpLogs() {}
}
