package io.lockstep.source.common;

import io.lockstep.config.SourceSettings;
import io.lockstep.model.Problem;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/**
 * Turns an error of a driver or of Debezium into the {@link Problem} that says what happens next.
 *
 * @param product the database's name in messages
 * @param noTlsMessage a part of the driver's message for a server without TLS, which is required by default
 * @param tlsKey the setting that chooses the TLS mode
 * @param tlsOff that setting's value for clear text
 */
public record ErrorPolicy(String product, String noTlsMessage, String tlsKey, String tlsOff, Classifier classifier) {
    /** One database's knowledge of its error codes. */
    public interface Classifier {
        /** Diagnoses an error, given with its causes, outermost first. */
        Diagnosis classify(SourceSettings source, List<Throwable> causes);
    }

    /** The server's or driver's message, the constructor of the problem that it is, and the fix, which may be empty. */
    public record Diagnosis(String message, BiFunction<String, Throwable, Problem> kind, String fix) {}

    /** SQLSTATE class 08. */
    public static boolean isConnectionError(SQLException error) {
        return String.valueOf(error.getSQLState()).startsWith("08");
    }

    public static List<Throwable> causes(Throwable error) {
        return Stream.iterate(error, Objects::nonNull, Throwable::getCause).toList();
    }

    public Problem explain(SourceSettings source, Throwable error) {
        for (Throwable cause : causes(error)) {
            if (cause instanceof Problem explained) {
                return explained;
            }
        }
        Diagnosis found = classifier.classify(source, causes(error));
        String message = describe(source) + ": " + found.message().strip().replaceFirst("\\.?$", ". ");
        if (message.contains(noTlsMessage) && !source.options().containsKey(tlsKey)) {
            String line = tlsKey + ": " + tlsOff;
            return new Problem.Refusal(message + "Turn TLS on there, or allow clear text with the line " + line, error);
        }
        return found.kind().apply((message + found.fix()).strip(), error);
    }

    String describe(SourceSettings source) {
        return product + " at " + source;
    }
}
