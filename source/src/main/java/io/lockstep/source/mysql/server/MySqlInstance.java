package io.lockstep.source.mysql.server;

import io.lockstep.config.Settings;
import io.lockstep.config.SourceSettings;
import io.lockstep.model.source.SourceIdentity;
import io.lockstep.source.common.RowLimit;
import io.lockstep.source.mysql.connection.MySqlConnections;
import java.util.HashSet;
import java.util.Set;

/** One MySQL server: a pool of connections to it, and the views of it that a change stream or a command needs. */
public record MySqlInstance(
        MySqlConnections server,
        ServerVariables variables,
        ServerDialect dialect,
        CaptureScope scope,
        MySqlCatalog catalog,
        BinlogFiles binlogs,
        MySqlVisibility visibility,
        RowLimit rowLimit)
        implements AutoCloseable {
    public static MySqlInstance connect(Settings settings, SourceSettings host) {
        MySqlConnections server = new MySqlConnections(host);
        ServerVariables variables = server.handOver(() -> ServerVariables.read(server));
        CaptureScope scope = new CaptureScope(settings.filter());
        ServerDialect dialect = ServerDialect.of(server, variables);
        return new MySqlInstance(
                server,
                variables,
                dialect,
                scope,
                new MySqlCatalog(server, variables, dialect, scope),
                new BinlogFiles(server, variables, dialect),
                new MySqlVisibility(dialect),
                new RowLimit(settings.tuning().rowBytes()));
    }

    public SourceIdentity identity() {
        Set<String> ids = new HashSet<>(Set.of(variables.uuid()));
        if (variables.isOn("log_bin")) {
            ids.addAll(dialect.clusterIds());
        }
        String id = variables.isMariaDb() ? "server_id" : "server_uuid";
        return new SourceIdentity(server + " (" + id + " " + variables.get(id) + ")", ids, server.incarnation());
    }

    @Override
    public void close() {
        server.close();
    }
}
