package io.lockstep.telemetry.otlp;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.grpc.Status;
import io.lockstep.config.TelemetryConfig.Listening;
import io.lockstep.config.text.Secret;
import io.lockstep.model.concurrent.Threads;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What both ports do before and after an export: the token, the memory for its bytes, and its count. A request is not
 * read until there is room for it, so the transport's flow control holds its sender back. Refusals are thrown as gRPC's
 * statuses.
 */
public final class Intake {
    /** How long a sender may take over a request, and keep its room from others. */
    static final Duration TIME_TO_SEND = Duration.ofSeconds(30);

    /** Each of these has a thread, and what its transport has read ahead. */
    static final int MAX_REQUESTS = 64;

    private static final Logger LOG = LoggerFactory.getLogger(Intake.class);

    /** Less than the ten seconds after which OpenTelemetry's clients give up. */
    private static final Duration LONGEST_WAIT = Duration.ofSeconds(5);

    private static final long NANOS_BETWEEN_WARNINGS = Duration.ofSeconds(10).toNanos();
    private static final String BEARER = "Bearer ";

    private final Listening settings;
    private final MeterRegistry metrics;
    private final Semaphore bytes;
    private final Semaphore requests = new Semaphore(MAX_REQUESTS);
    private final AtomicLong nextWarning = new AtomicLong(System.nanoTime());

    public Intake(Listening settings, MeterRegistry metrics) {
        this.settings = settings;
        this.metrics = metrics;
        this.bytes = new Semaphore(settings.bufferBytes(), true);
        Gauge.builder("lockstep.telemetry.buffered.bytes", () -> settings.bufferBytes() - bytes.availablePermits())
                .register(metrics);
    }

    void authenticate(@Nullable String authorization) {
        Secret token = settings.token();
        String given = Objects.requireNonNullElse(authorization, "");
        if (token != null
                && !(given.regionMatches(true, 0, BEARER, 0, BEARER.length())
                        && MessageDigest.isEqual(
                                given.substring(BEARER.length()).strip().getBytes(UTF_8),
                                token.reveal().getBytes(UTF_8)))) {
            throw Status.UNAUTHENTICATED
                    .withDescription("Send telemetry.otlp.token in the header 'Authorization: Bearer TOKEN'.")
                    .asRuntimeException();
        }
    }

    /** @param length negative if it is not known, and then the room is for the largest request until it is read */
    Room admit(long length) {
        if (length > settings.requestBytes()) {
            throw tooLarge(settings.requestBytes());
        }
        int size = length < 0 ? settings.requestBytes() : (int) length;
        if (requests.tryAcquire()) {
            try {
                if (bytes.tryAcquire(size, LONGEST_WAIT.toNanos(), TimeUnit.NANOSECONDS)) {
                    return new Room(size);
                }
            } catch (InterruptedException stopping) {
                throw Threads.cancelled();
            }
            requests.release();
        }
        throw Status.UNAVAILABLE
                .withDescription("The receiver is full, as exports come faster than ClickHouse takes them. Retry.")
                .asRuntimeException();
    }

    /** Counts how an export ended, and returns its answer. A defect is answered so that the sender keeps its data. */
    Status finish(String protocol, @Nullable Throwable failure) {
        Status status = failure == null ? Status.OK : Status.fromThrowable(failure);
        if (status.getCode() == Status.Code.UNKNOWN) {
            LOG.error("An export failed unexpectedly. Please report it with the log.", failure);
            status = Status.UNAVAILABLE.withDescription("The export failed. Lockstep's log has the cause.");
        }
        metrics.counter(
                        "lockstep.telemetry.exports",
                        "protocol",
                        protocol,
                        "status",
                        status.getCode().name().toLowerCase(Locale.ROOT))
                .increment();
        long due = nextWarning.get();
        long now = System.nanoTime();
        if (!status.isOk() && now - due >= 0 && nextWarning.compareAndSet(due, now + NANOS_BETWEEN_WARNINGS)) {
            LOG.warn("Answered an export with {}: {}", status.getCode(), status.getDescription());
        }
        return status;
    }

    static RuntimeException tooLarge(int limit) {
        return Status.RESOURCE_EXHAUSTED
                .withDescription("The request has more than " + limit + " bytes, as it is or decompressed. Send"
                        + " smaller ones, or raise telemetry.otlp.max.request.bytes.")
                .asRuntimeException();
    }

    static RuntimeException invalid(String why) {
        return Status.INVALID_ARGUMENT.withDescription(why).asRuntimeException();
    }

    /** The memory that one request may hold. */
    final class Room implements AutoCloseable {
        private int size;
        private boolean closed;

        private Room(int size) {
            this.size = size;
        }

        /** @param length negative if it is not known */
        byte[] read(InputStream in, long length) throws IOException {
            byte[] request = length < 0 ? in.readNBytes(settings.requestBytes() + 1) : new byte[(int) length];
            if (request.length > settings.requestBytes()) {
                throw tooLarge(settings.requestBytes());
            } else if (length >= 0 && in.readNBytes(request, 0, request.length) < length) {
                throw new EOFException();
            }
            return request;
        }

        /** Gives back what the request turned out not to need. */
        synchronized void shrinkTo(int needed) {
            int spare = Math.max(0, size - needed);
            size -= spare;
            bytes.release(spare);
        }

        @Override
        public synchronized void close() {
            if (!closed) {
                closed = true;
                shrinkTo(0);
                requests.release();
            }
        }
    }
}
