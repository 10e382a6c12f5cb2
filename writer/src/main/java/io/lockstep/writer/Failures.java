package io.lockstep.writer;

import com.clickhouse.client.api.ClientMisconfigurationException;
import com.clickhouse.client.api.ServerException;
import io.lockstep.config.ClickHouseSettings;
import io.lockstep.model.Problem;
import java.io.IOException;
import java.util.Set;
import javax.net.ssl.SSLHandshakeException;

/** The one place that decides whether a failure of ClickHouse is worth retrying. */
final class Failures {
    /** Cut requests, time-outs, overload, full disks, read-only replicas, cancelled queries and Keeper's troubles. */
    private static final Set<Integer> PASSING = Set.of(
            0, 3, 32, 33, 107, 159, 202, 203, 209, 210, 236, 241, 242, 243, 252, 285, 319, 394, 425, 439, 473, 517, 692,
            745, 774, 999, 1000);

    private static final Set<Integer> BAD_LOGIN = Set.of(192, 193, 194, 195, 516);
    private static final int ACCESS_DENIED = 497;
    private static final int READ_ONLY = 164;

    private Failures() {}

    static RuntimeException explain(ClickHouseSettings server, String what, Exception failure) {
        Throwable root = failure;
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            root = cause;
            if (cause instanceof ServerException reply) {
                return explain(server, what, reply);
            }
            if (cause instanceof ClientMisconfigurationException
                    || (cause instanceof SSLHandshakeException && !(cause.getCause() instanceof IOException))) {
                return new Problem.Refusal(
                        "Cannot connect to ClickHouse at " + server + ": " + cause.getMessage()
                                + ". Check clickhouse.jdbc.params; sslrootcert names the certificate to trust.",
                        failure);
            }
        }
        return new Problem.Outage("ClickHouse at " + server + " does not answer: " + root.getMessage(), failure);
    }

    private static RuntimeException explain(ClickHouseSettings server, String what, ServerException reply) {
        String said = String.valueOf(reply.getMessage()).lines().findFirst().orElse("");
        if (BAD_LOGIN.contains(reply.getCode())) {
            return new Problem.Refusal("ClickHouse at " + server + " refused the login of '" + server.user()
                    + "'. Check clickhouse.server.user and clickhouse.server.password.");
        }
        if (reply.getCode() == ACCESS_DENIED) {
            return new Problem.Refusal("ClickHouse's user '" + server.user() + "' lacks a grant; give it. " + said);
        }
        if (reply.getCode() == READ_ONLY) {
            return new Problem.Outage(
                    "ClickHouse at " + server + " lets '" + server.user()
                            + "' only read. Unless that is meant to pass, give the user readonly = 0. " + said,
                    reply);
        }
        return PASSING.contains(reply.getCode())
                ? new Problem.Outage("ClickHouse at " + server + " cannot serve now: " + said, reply)
                : new Rejected("ClickHouse refused " + what + ": " + said, reply);
    }
}
