package io.lockstep.testkit;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/** A server that can be replicated from. It starts with an empty database {@code app}. */
public abstract sealed class SourceServer extends Server permits MySqlServer, PostgresServer {
    public static final String DATABASE = "app";

    SourceServer(Software software, ServerOptions options) {
        super(software, options);
    }

    public abstract String jdbcUrl();

    /** A new connection to {@code app} with every privilege. */
    public abstract Connection connect() throws SQLException;

    abstract List<String> client(String database);

    /** Runs a script on one connection to {@code app}, through the server's own command-line client. */
    @Override
    public final String sql(String text) {
        return sql(DATABASE, text);
    }

    public final String sql(String database, String text) {
        Outcome outcome = site.run(client(database), text);
        if (outcome.status() != 0) {
            throw new SqlFailure(outcome.err().strip());
        }
        return outcome.out().replaceFirst("\n\\z", "");
    }
}
