package io.lockstep.telemetry.sample;

import io.lockstep.config.SourceSettings;
import io.lockstep.model.Finding;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** One server's totals by statement. After a failure it is closed, and another is opened. */
abstract sealed class StatementSource implements AutoCloseable permits PostgresStatements, MySqlStatements {
    /** Longer text is cut. */
    static final int MAX_TEXT = 4096;

    /**
     * What totals are kept for.
     *
     * @param system postgresql, mysql or mariadb, as OpenTelemetry names them
     * @param nested whether it ran inside another statement, whose time includes its own
     */
    record StatementId(String system, String database, String user, long queryId, String digest, boolean nested) {}

    /** Both by the statement's key. */
    record Reading(StatementSnapshot snapshot, Map<String, StatementId> statements) {}

    static StatementSource of(SourceSettings server) {
        return switch (server.kind()) {
            case POSTGRES -> new PostgresStatements(server);
            case MYSQL -> new MySqlStatements(server);
        };
    }

    /** What to grant or turn on. {@link #read} is right only if there is no error. */
    abstract List<Finding> check();

    abstract Reading read();

    /** The normalized text of those that the server still has. No query of this class returns a literal. */
    abstract Map<String, String> texts(Set<String> keys);

    @Override
    public abstract void close();

    static long[] numbers(List<String> row, int from) {
        return row.subList(from, row.size()).stream()
                .mapToLong(Long::parseUnsignedLong)
                .toArray();
    }
}
