package io.lockstep.testkit;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/** A server that can be replicated from. It starts with an empty database {@code app}. */
public abstract sealed class SourceServer extends TestServer permits MySqlServer, PostgresServer {
    public static final String DATABASE = "app";

    SourceServer(Software software, ServerOptions options) {
        super(software, options);
    }

    public abstract String jdbcUrl();

    /** A new connection to {@code app} with every privilege. */
    public abstract Connection connect() throws SQLException;

    /** Starts another server, with the same options, that follows this one. The caller closes it. */
    public abstract SourceServer startStandby();

    /**
     * Throws this server's data away, takes the primary's, and follows it read-only. A server that is down is started.
     */
    public abstract void follow(SourceServer primary);

    /** This standby receives nothing more, until {@link #resumeReplication}. */
    public abstract void holdReplication();

    public abstract void resumeReplication();

    /** Waits until this standby has applied all that the primary has committed so far. */
    public abstract void catchUpWith(SourceServer primary);

    /** This standby applies what it has received, and then takes writes. */
    public abstract void promote();

    /**
     * A planned switch-over: this primary stops taking writes and ends, and the standby takes over with all of them.
     */
    public abstract void handOverTo(SourceServer standby);

    abstract List<String> client(String database);

    /** Runs a script on one connection to {@code app}, through the server's own command-line client. */
    @Override
    public final String sql(String text) {
        return sql(DATABASE, text);
    }

    public final String sql(String database, String text) {
        CommandResult outcome = serverHost.run(client(database), text);
        if (outcome.status() != 0) {
            throw new SqlFailure(outcome.err().strip());
        }
        return outcome.out().replaceFirst("\n\\z", "");
    }
}
