package io.lockstep.source.postgres.connection;

import io.lockstep.config.SourceSettings;
import io.lockstep.model.Problem;
import java.io.FileNotFoundException;
import java.security.GeneralSecurityException;
import java.sql.SQLException;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** The one place that decides what an error of the driver or of Debezium means. */
public final class PostgresErrors {
    public static final String NO_PRIVILEGE = "42501";
    public static final String LOCK_TIMEOUT = "55P03";

    /** An unknown table, column or schema; a lock that only DDL holds for so long; a deadlock with such DDL. */
    public static final Set<String> SHAPE_MOVED = Set.of("42P01", "42703", "3F000", "42809", LOCK_TIMEOUT, "40P01");

    private static final Map<String, String> FIXES = Map.of(
            "28P01", "Check database.user and database.password.",
            "28000", "Check database.user and database.sslmode, and that pg_hba.conf lets this host in.",
            "08004", "Check database.password and database.sslmode.",
            "3D000", "Check database.dbname.",
            "53400", "Raise that setting, or drop a slot that nobody reads.");
    private static final Set<String> NOT_UTF_8 = Set.of("22021", "22P05");

    private PostgresErrors() {}

    static Problem explain(SourceSettings source, Throwable error) {
        String state = "";
        String message = "";
        boolean tls = false;
        for (Throwable cause = error; cause != null; cause = cause.getCause()) {
            if (cause instanceof Problem problem) {
                return problem;
            }
            tls |= cause instanceof GeneralSecurityException || cause instanceof FileNotFoundException;
            if (state.isEmpty()) {
                message = cause.getMessage() == null ? cause.toString() : cause.getMessage();
                state = cause instanceof SQLException sql ? Objects.requireNonNullElse(sql.getSQLState(), "") : "";
            }
        }
        String said = "PostgreSQL at " + source + ": "
                + message.strip().replaceAll("\\s+", " ").replaceFirst("\\.?$", ".");
        if (message.contains("does not support SSL") && !source.options().containsKey("database.sslmode")) {
            return new Problem.Refusal(
                    said + " Turn TLS on there, or allow clear text with the line database.sslmode: disable", error);
        }
        if (tls || message.contains("could not be verified by hostnameverifier")) {
            return new Problem.Refusal(said + " Check database.sslmode and database.sslrootcert.", error);
        }
        return explain(state, said, error);
    }

    private static Problem explain(String state, String said, Throwable error) {
        if (FIXES.containsKey(state)) {
            return new Problem.Refusal(said + " " + FIXES.get(state), error);
        }
        if (state.equals(NO_PRIVILEGE)) {
            return new Problem.Refusal(said + " Run the check command: it prints the statement that grants it.", error);
        }
        if (NOT_UTF_8.contains(state)) {
            return new Problem.Halt(said + " Correct that value, or exclude its table.", error);
        }
        return new Problem.Outage(said, error);
    }
}
