package io.lockstep.telemetry.otlp;

import io.grpc.InsecureServerCredentials;
import io.grpc.KnownLength;
import io.grpc.Metadata;
import io.grpc.Server;
import io.grpc.ServerCall;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.lockstep.config.TelemetryConfig.Listening;
import io.lockstep.model.concurrent.Threads;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** OTLP over gRPC. */
public final class GrpcReceiver implements AutoCloseable {
    /** What a sender may send before its request is admitted. */
    private static final int WINDOW_BYTES = 256 << 10;

    private static final int SECONDS_TO_FINISH = 20;
    private static final String PROTOCOL = "grpc";

    private final Listening settings;
    private final Intake intake;
    private final ExportRouter router;
    private final ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(1, Threads.named("otlp-timer"));
    private final Server server;

    public GrpcReceiver(Listening settings, Intake intake, ExportRouter router) throws IOException {
        this.settings = settings;
        this.intake = intake;
        this.router = router;
        timer.setRemoveOnCancelPolicy(true);
        server = NettyServerBuilder.forAddress(
                        new InetSocketAddress(settings.address(), settings.grpcPort()),
                        InsecureServerCredentials.create())
                .maxInboundMessageSize(settings.requestBytes())
                .flowControlWindow(WINDOW_BYTES)
                .maxConcurrentCallsPerConnection(Intake.MAX_REQUESTS)
                .maxConnectionIdle(5, TimeUnit.MINUTES)
                .permitKeepAliveTime(5, TimeUnit.SECONDS)
                .permitKeepAliveWithoutCalls(true)
                .addService(ServerServiceDefinition.builder(OtlpLogs.SERVICE)
                        .addMethod(OtlpLogs.EXPORT, (call, headers) -> new Call(call).admit(headers))
                        .build())
                .build()
                .start();
    }

    public int port() {
        return server.getPort();
    }

    /** Lets the exports that are under way finish. */
    @Override
    public void close() {
        try {
            server.shutdown().awaitTermination(SECONDS_TO_FINISH, TimeUnit.SECONDS);
        } catch (InterruptedException hurried) {
            Thread.currentThread().interrupt();
        }
        server.shutdownNow();
        timer.shutdownNow();
    }

    /** gRPC calls its methods one after the other. Only the timer comes from another thread. */
    private final class Call extends ServerCall.Listener<InputStream> {
        private final ServerCall<InputStream, InputStream> call;
        private Intake.@Nullable Room room;
        private byte @Nullable [] request;
        private Future<?> deadline = CompletableFuture.completedFuture(true);
        private boolean answered;

        Call(ServerCall<InputStream, InputStream> call) {
            this.call = call;
        }

        Call admit(Metadata headers) {
            try {
                intake.authenticate(headers.get(OtlpLogs.AUTHORIZATION));
                room = intake.admit(-1);
                Status late = Status.DEADLINE_EXCEEDED.withDescription("The request did not arrive whole in time.");
                deadline = timer.schedule(
                        () -> answer(late.asRuntimeException()), Intake.TIME_TO_SEND.toSeconds(), TimeUnit.SECONDS);
                // A second message is asked for only to refuse it.
                call.request(2);
            } catch (RuntimeException refusal) {
                answer(refusal);
            }
            return this;
        }

        @Override
        public void onMessage(InputStream message) {
            try {
                if (room == null || request != null) {
                    throw Intake.invalid("An export has one message.");
                }
                request = room.read(message, message instanceof KnownLength ? message.available() : -1);
            } catch (IOException e) {
                answer(Intake.invalid("The request's gzip is broken."));
            } catch (RuntimeException refusal) {
                boolean large = Status.fromThrowable(refusal).getCode() == Status.Code.RESOURCE_EXHAUSTED;
                answer(large ? Intake.tooLarge(settings.requestBytes()) : refusal);
            }
        }

        @Override
        public void onHalfClose() {
            deadline.cancel(false);
            try {
                if (room == null || request == null) {
                    throw Intake.invalid("An export has one message.");
                }
                room.shrinkTo(request.length);
                if (!isAnswered()) {
                    router.export(request);
                    answer(null);
                }
            } catch (RuntimeException failure) {
                answer(failure);
            }
        }

        /** The sender has gone, or gRPC itself has refused the request for its size. */
        @Override
        public void onCancel() {
            if (claimAnswer()) {
                intake.finish(
                        PROTOCOL,
                        Status.CANCELLED
                                .withDescription("The sender gave up, or the request has more bytes than"
                                        + " telemetry.otlp.max.request.bytes.")
                                .asRuntimeException());
            }
            onComplete();
        }

        @Override
        public void onComplete() {
            deadline.cancel(false);
            request = null;
            if (room != null) {
                room.close();
            }
        }

        private void answer(@Nullable RuntimeException failure) {
            if (claimAnswer()) {
                Status status = intake.finish(PROTOCOL, failure);
                if (status.isOk()) {
                    call.sendHeaders(new Metadata());
                    call.sendMessage(InputStream.nullInputStream());
                }
                call.close(status, new Metadata());
            }
        }

        private synchronized boolean isAnswered() {
            return answered;
        }

        private synchronized boolean claimAnswer() {
            boolean first = !answered;
            answered = true;
            return first;
        }
    }
}
