package io.lockstep.writer.client;

import com.clickhouse.client.api.ClientMisconfigurationException;
import com.clickhouse.client.api.ServerException;
import io.lockstep.config.ClickHouseSettings;
import io.lockstep.model.Problem;
import java.io.IOException;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import javax.net.ssl.SSLHandshakeException;
import org.jspecify.annotations.Nullable;

/** The error policy: turns a failure of ClickHouse into an outage (worth retrying), a refusal or a rejection. */
public final class ClickHouseErrors {
    /** How an insert of Lockstep's own rows is described. */
    static final String INSERT = "an insert into ";

    /** These and the codes below are named in ClickHouse's {@code src/Common/ErrorCodes.cpp}. */
    private static final Set<Integer> BUSY = codes(
            // Quotas, and too many queries, threads, sessions or connections.
            "201 202 203 364 439 700 745 749 762 776",
            // Memory.
            "173 239 240 241 777 778");

    private static final Set<Integer> TRANSIENT = codes(
            // Not ClickHouse's own answer, but a proxy's.
            "0",
            // The network, and other servers.
            "23 24 33 95 96 198 209 210 265 279 369 410 519 1000",
            // Time-outs, cancellations, locks and restarts.
            "159 160 216 236 384 394 473 667 677 696 733 735 738",
            // Too many parts, mutations or pending bytes.
            "252 574 692",
            // Disks and object storage.
            "74 75 76 107 204 243 425 499 500 693 707 900 901 903 1009",
            // Read-only replicas, quorums, replication and Keeper.
            "225 234 242 244 254 285 286 289 319 341 415 416 517 529 571 709 774 999");

    /** The end of the data came early. In a statement that is an empty text where a number or a date must be. */
    private static final Set<Integer> CUT_SHORT = Set.of(3, 32);

    /** Says that it was a shard's answer that ended early. */
    private static final String FROM_SHARD = "while receiving packet from";

    /** A table is read-only or locked, or has too many parts, mutations or pending bytes. */
    private static final Set<Integer> OF_ONE_TABLE = codes("242 252 473 574 692 774");

    private static final Set<Integer> AWAITING_QUORUM = Set.of(286, 289);
    private static final Set<Integer> BAD_LOGIN = Set.of(192, 193, 194, 195, 516);
    private static final int ACCESS_DENIED = 497;
    private static final int TIMEOUT_EXCEEDED = 159;
    private static final int READ_ONLY = 164;
    private static final int UNFINISHED = 341;
    private static final int VIOLATED_CONSTRAINT = 469;

    private ClickHouseErrors() {}

    /** The server's own answer, if it gave one. */
    static @Nullable ServerException reply(Throwable failure) {
        Throwable cause = failure.getCause();
        return failure instanceof ServerException reply ? reply : cause == null ? null : reply(cause);
    }

    /** Whether the table or one of its materialized views is the cause, so that other tables can be written. */
    public static boolean concernsOneTable(Problem.Outage outage) {
        ServerException reply = reply(outage);
        return reply != null && (OF_ONE_TABLE.contains(reply.getCode()) || arisesInView(outage));
    }

    /** Whether a materialized view failed on an insert's rows. */
    public static boolean arisesInView(RuntimeException failure) {
        ServerException reply = reply(failure);
        return reply != null && String.valueOf(reply.getMessage()).contains("while pushing to view");
    }

    /** Whether the user lacks a grant. */
    public static boolean isDenied(Problem problem) {
        ServerException reply = reply(problem);
        return reply != null && reply.getCode() == ACCESS_DENIED;
    }

    /** Whether ClickHouse could not take an Arrow stream that it has received, under a code that an outage also has. */
    public static boolean arisesInArrowData(Problem.Outage outage) {
        ServerException reply = reply(outage);
        return reply != null
                && !BUSY.contains(reply.getCode())
                && !arisesInView(outage)
                && String.valueOf(reply.getMessage())
                        .matches("(?s).*(Arrow data|Too many partitions for single INSERT).*");
    }

    static boolean isTimeout(Problem.Outage outage) {
        ServerException reply = reply(outage);
        return reply != null && reply.getCode() == TIMEOUT_EXCEEDED;
    }

    static boolean isBusy(Exception failure) {
        ServerException reply = reply(failure);
        return reply != null && BUSY.contains(reply.getCode());
    }

    /** Another insert has yet to reach its quorum, or this replica has yet to fetch it. */
    static boolean awaitsQuorum(ServerException reply) {
        return AWAITING_QUORUM.contains(reply.getCode());
    }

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
        String message = String.valueOf(reply.getMessage()).lines().findFirst().orElse("");
        String clickHouse = "ClickHouse at " + server;
        int code = reply.getCode();
        if (BAD_LOGIN.contains(code)) {
            return new Problem.Refusal(clickHouse + " refused the login of '" + server.user()
                    + "'. Check clickhouse.server.user and clickhouse.server.password.");
        } else if (code == ACCESS_DENIED) {
            return new Problem.Refusal(
                    "ClickHouse's user '" + server.user()
                            + "' lacks a grant. 'lockstep check' prints the statement that gives it. " + message,
                    reply);
        } else if (code == READ_ONLY) {
            String fix = "Unless that is meant to pass, give the user readonly = 0. ";
            return new Problem.Outage(clickHouse + " lets '" + server.user() + "' only read. " + fix + message, reply);
        } else if (code == VIOLATED_CONSTRAINT && message.contains(LateInserts.CONSTRAINT)) {
            String fix = "If its clock was set back, drop that table's constraint " + LateInserts.CONSTRAINT + ".";
            return new Problem.Outage(clickHouse + " rejected " + what + " as arriving too late. " + fix, reply);
        }
        boolean failedMutation = code == UNFINISHED && message.contains("during execution of mutation");
        boolean cutShort = CUT_SHORT.contains(code) && (what.startsWith(INSERT) || message.contains(FROM_SHARD));
        return BUSY.contains(code) || (TRANSIENT.contains(code) && !failedMutation) || cutShort
                ? new Problem.Outage(clickHouse + " cannot serve now: " + message, reply)
                : new StatementRejected("ClickHouse refused " + what + ": " + message, reply);
    }

    private static Set<Integer> codes(String... groups) {
        return Pattern.compile(" ")
                .splitAsStream(String.join(" ", groups))
                .map(Integer::valueOf)
                .collect(Collectors.toUnmodifiableSet());
    }
}
