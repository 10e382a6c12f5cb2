package io.lockstep.source.mysql.connection;

import com.github.shyiko.mysql.binlog.network.IdentityVerificationException;
import com.github.shyiko.mysql.binlog.network.ServerException;
import io.lockstep.config.SourceSettings;
import io.lockstep.model.Problem;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.sql.SQLException;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/** The one place that decides what an error of the driver, the binlog client or Debezium means. */
public final class MySqlErrors {
    public static final String GRANTS = "SELECT, RELOAD, SHOW DATABASES, REPLICATION SLAVE, REPLICATION CLIENT";

    static final int QUERY_TIMEOUT = 3024;

    /** A full or stopping server, a lock, a killed query, a lack of memory. */
    private static final Set<Integer> PASSING =
            Set.of(0, 1037, 1038, 1040, 1041, 1053, 1205, 1213, 1317, QUERY_TIMEOUT, 3169, 4031);

    private static final int ACCESS_DENIED = 1045;
    private static final int INSECURE_TRANSPORT = 3159;

    /** A host that is not allowed; an expired password; a locked or blocked account. */
    private static final Set<Integer> ACCOUNT_UNUSABLE = Set.of(1130, 1820, 1862, 3118, 3955);

    private static final Set<Integer> GRANT_MISSING = Set.of(1044, 1142, 1143, 1227);

    /** An unknown database, column, table or index; a definition that changed under a snapshot; other collations. */
    private static final Set<Integer> SHAPE_MOVED = Set.of(1049, 1054, 1146, 1176, 1267, 1270, 1412, 1525, 3854);

    private static final int SYNTAX = 1064;

    /** The driver's state for a connection that its own settings rule out. */
    private static final String NOT_NEGOTIATED = "08001";

    private MySqlErrors() {}

    /** Whether the same query would fail again, as on a value that it cannot compute. */
    public static boolean isCausedByQuery(Problem problem) {
        return problem.getCause() instanceof SQLException error
                && !PASSING.contains(error.getErrorCode())
                && !String.valueOf(error.getSQLState()).startsWith("08");
    }

    /** The server sends no transaction without a GTID once gtid_mode is ON, and none with one once it is OFF. */
    public static boolean isOtherGtidMode(Throwable error) {
        return Stream.iterate(error, Objects::nonNull, Throwable::getCause)
                .anyMatch(cause -> String.valueOf(cause.getMessage())
                        .matches("(?s).*Cannot replicate (anonymous |GTID-)transaction.*"));
    }

    static boolean mayNeedTls(SQLException error) {
        return error.getErrorCode() == ACCESS_DENIED || error.getErrorCode() == INSECURE_TRANSPORT;
    }

    public static Problem explain(SourceSettings source, Throwable error) {
        int code = 0;
        boolean tls = false;
        String message = "";
        for (Throwable cause = error; cause != null; cause = cause.getCause()) {
            if (cause instanceof Problem problem) {
                return problem;
            }
            if (cause instanceof SQLException sql) {
                code = sql.getErrorCode();
                tls |= NOT_NEGOTIATED.equals(sql.getSQLState());
            } else if (cause instanceof ServerException server) {
                code = server.getErrorCode();
            }
            tls |= cause instanceof GeneralSecurityException || cause instanceof IdentityVerificationException;
            message = cause.getMessage() == null ? message : cause.getMessage();
            if (code != 0) {
                break;
            }
        }
        if (code == 0 && isDefect(error)) {
            return new Problem.Halt("Following MySQL at " + source + " failed unexpectedly: " + error, error);
        }
        String said = "MySQL at " + source + ": " + message.strip().replaceFirst("\\.?$", ". ");
        if (message.contains("not provided by server") && !source.options().containsKey(MySqlConnections.SSL_MODE)) {
            return new Problem.Refusal(
                    said + "Turn TLS on there, or allow clear text with the line database.ssl.mode: disabled", error);
        }
        if (code == INSECURE_TRANSPORT || (code == 0 && tls)) {
            return new Problem.Refusal(said + "Check database.ssl.mode, its trust store and its key store.", error);
        }
        return explain(source, code, said, error);
    }

    private static Problem explain(SourceSettings source, int code, String said, Throwable error) {
        if (code == ACCESS_DENIED) {
            return new Problem.Refusal(said + "Check database.user and database.password.", error);
        }
        if (ACCOUNT_UNUSABLE.contains(code)) {
            return new Problem.Refusal(said + "Let " + source.user() + " log in from this host.", error);
        }
        if (GRANT_MISSING.contains(code)) {
            return new Problem.Refusal(said + "Fix: GRANT " + GRANTS + " ON *.* TO '" + source.user() + "'", error);
        }
        if (SHAPE_MOVED.contains(code)) {
            return new Problem.SchemaChanged(said.strip(), error);
        }
        return code == SYNTAX ? new Problem.Refusal(said.strip(), error) : new Problem.Outage(said.strip(), error);
    }

    /** Whether neither the network nor the server is behind an error, so that retrying would not help. */
    private static boolean isDefect(Throwable error) {
        return Stream.iterate(error, Objects::nonNull, Throwable::getCause)
                .noneMatch(cause -> cause instanceof IOException || cause instanceof SQLException);
    }
}
