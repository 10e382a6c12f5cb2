package io.lockstep.source.mysql.connection;

import com.github.shyiko.mysql.binlog.network.IdentityVerificationException;
import com.github.shyiko.mysql.binlog.network.ServerException;
import io.lockstep.config.SourceSettings;
import io.lockstep.model.Finding;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.source.common.ErrorPolicy;
import io.lockstep.source.common.ErrorPolicy.Diagnosis;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** What the error codes of MySQL, its driver and the binlog client mean. */
public final class MySqlErrors {
    public static final String GRANTS = "SELECT, REPLICATION SLAVE, REPLICATION CLIENT";

    private static final int QUERY_TIMEOUT = 3024;
    private static final int MARIADB_QUERY_TIMEOUT = 1969;
    static final ErrorPolicy POLICY = new ErrorPolicy(
            "MySQL", "not provided by server", MySqlConnections.SSL_MODE, "disabled", MySqlErrors::classify);

    /** A full or stopping server, a lock, a killed query, a lack of memory. */
    private static final Set<Integer> TRANSIENT = Set.of(
            0, 1037, 1038, 1040, 1041, 1053, 1205, 1213, 1317, 1927, MARIADB_QUERY_TIMEOUT, QUERY_TIMEOUT, 3169, 4031);

    /** A host that is not allowed; an expired password; a locked or blocked account. */
    private static final Set<Integer> ACCOUNT_UNUSABLE = Set.of(1130, 1820, 1862, 3118, 3955, 4150, 4151);

    /** An unknown database, column, table or index; a definition that changed under a snapshot; other collations. */
    private static final Set<Integer> SCHEMA_CHANGED =
            Set.of(1049, 1054, 1146, 1176, 1267, 1270, 1412, 1525, 3854, 4078);

    private static final Set<Integer> GRANT_MISSING = Set.of(1044, 1142, 1143, 1227);
    private static final int ACCESS_DENIED = 1045;
    private static final int INSECURE_TRANSPORT = 3159;
    private static final int SYNTAX = 1064;

    /** The driver's SQLSTATE for a connection that its own settings rule out. */
    private static final String NOT_NEGOTIATED = "08001";

    private MySqlErrors() {}

    /** Whether the same query would fail again, as on a value that it cannot compute. */
    public static boolean isCausedByQuery(Problem problem) {
        return problem.getCause() instanceof SQLException error
                && !TRANSIENT.contains(error.getErrorCode())
                && !ErrorPolicy.isConnectionError(error);
    }

    /** The cause and the fix, if a read of this table was refused for want of a grant. */
    public static Optional<String> deniedTable(Problem problem, TableId table, String user) {
        return problem.getCause() instanceof SQLException error && GRANT_MISSING.contains(error.getErrorCode())
                ? Optional.of(Finding.error(
                                "The user " + user + " may not read " + table + ".",
                                "GRANT SELECT ON " + MySqlQuote.table(table) + " TO '" + user
                                        + "'; or exclude the table.")
                        .toString())
                : Optional.empty();
    }

    /** The server sends no transaction without a GTID once gtid_mode is ON, and none with one once it is OFF. */
    public static boolean isOtherGtidMode(Throwable error) {
        return ErrorPolicy.causes(error).stream().anyMatch(cause -> String.valueOf(cause.getMessage())
                .matches("(?s).*Cannot replicate (anonymous |GTID-)transaction.*"));
    }

    static boolean isTimeout(SQLException error) {
        return error.getErrorCode() == QUERY_TIMEOUT || error.getErrorCode() == MARIADB_QUERY_TIMEOUT;
    }

    static boolean mayNeedTls(SQLException error) {
        return error.getErrorCode() == ACCESS_DENIED || error.getErrorCode() == INSECURE_TRANSPORT;
    }

    private static Diagnosis classify(SourceSettings source, List<Throwable> causes) {
        String message = "";
        for (Throwable cause : causes) {
            message = cause.getMessage() == null ? message : cause.getMessage();
            int code = cause instanceof SQLException sql
                    ? sql.getErrorCode()
                    : cause instanceof ServerException server ? server.getErrorCode() : 0;
            if (code != 0) {
                return byCode(code, message, source.user());
            }
        }
        if (causes.stream().noneMatch(cause -> cause instanceof IOException || cause instanceof SQLException)) {
            // Neither the network nor the server is behind it, so retrying would not help.
            String defect = "Following MySQL at " + source + " failed unexpectedly: " + causes.get(0);
            return new Diagnosis("", (unused, error) -> new Problem.Halt(defect, error), "");
        }
        return byCode(
                causes.stream().anyMatch(MySqlErrors::isTlsError) ? INSECURE_TRANSPORT : 0, message, source.user());
    }

    private static boolean isTlsError(Throwable cause) {
        return cause instanceof GeneralSecurityException
                || cause instanceof IdentityVerificationException
                || (cause instanceof SQLException sql && NOT_NEGOTIATED.equals(sql.getSQLState()));
    }

    private static Diagnosis byCode(int code, String message, String user) {
        String fix = "";
        if (message.contains("Unable to load authentication plugin")) {
            fix = "Let " + user + " log in with a password: on MariaDB, with mysql_native_password.";
        } else if (code == INSECURE_TRANSPORT) {
            fix = "Check database.ssl.mode, its trust store and its key store.";
        } else if (code == ACCESS_DENIED) {
            fix = "Check database.user and database.password.";
        } else if (ACCOUNT_UNUSABLE.contains(code)) {
            fix = "Let " + user + " log in from this host.";
        } else if (GRANT_MISSING.contains(code)) {
            fix = "Fix: GRANT " + GRANTS + " ON *.* TO '" + user + "'";
        } else if (code != SYNTAX) {
            return new Diagnosis(
                    message, SCHEMA_CHANGED.contains(code) ? Problem.SchemaChanged::new : Problem.Outage::new, "");
        }
        return new Diagnosis(message, Problem.Refusal::new, fix);
    }
}
