package io.lockstep.source.mysql.server;

import io.lockstep.config.Settings;
import io.lockstep.config.SourceSettings;
import io.lockstep.ddl.schema.MySqlTable;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.model.source.SourceIdentity;
import io.lockstep.source.mysql.connection.MySqlConnections;
import io.lockstep.source.mysql.schema.CascadingKeys;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** One server as a feed or a command sees it, over connections of its own. */
public record MySqlInstance(
        MySqlConnections server,
        ServerVariables variables,
        CaptureScope scope,
        MySqlCatalog catalog,
        BinlogFiles binlogs,
        MySqlVisibility visibility)
        implements AutoCloseable {
    public static MySqlInstance connect(Settings settings, SourceSettings host) {
        MySqlConnections server = new MySqlConnections(host);
        try {
            ServerVariables facts = ServerVariables.read(server);
            CaptureScope scope = new CaptureScope(settings.filter());
            return new MySqlInstance(
                    server,
                    facts,
                    scope,
                    new MySqlCatalog(server, facts, scope),
                    new BinlogFiles(server, facts),
                    new MySqlVisibility(server, facts));
        } catch (Problem e) {
            server.close();
            throw e;
        }
    }

    public CascadingKeys cascades(Map<TableId, MySqlTable> tables) {
        return new CascadingKeys(tables, scope, catalog::foreignKeys);
    }

    @Override
    public void close() {
        server.close();
    }
    /** Without GTIDs, only the links between the servers show that they are of one cluster. */
    public SourceIdentity identity() {
        Set<String> ids = new HashSet<>(Set.of(variables.uuid()));
        if (variables.isOn("log_bin")) {
            ids.addAll(ids(binlogs.end()));
            ReplicationRole.read(server, variables).channels().forEach(channel -> ids.add(channel.source()));
            server.rows(variables.version() >= 80022 ? "SHOW REPLICAS" : "SHOW SLAVE HOSTS")
                    .forEach(replica -> ids.add(replica.get(replica.size() - 1)));
            ids.remove("");
        }
        return new SourceIdentity(server + " (server_uuid " + variables.uuid() + ")", ids, server.incarnation());
    }

    /** The UUIDs of the servers that a position names. */
    public static Set<String> ids(BinlogPosition position) {
        return Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}")
                .matcher(position.save().toString())
                .results()
                .map(MatchResult::group)
                .collect(Collectors.toSet());
    }
}
