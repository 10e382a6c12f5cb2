package io.lockstep.source.mysql;

import io.lockstep.config.Settings;
import io.lockstep.config.SourceSettings;
import io.lockstep.ddl.MySqlTable;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.model.source.SourceIdentity;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** One server as a feed or a command sees it, over connections of its own. */
record Upstream(Server server, ServerFacts facts, Scope scope, Catalog catalog, Binlogs binlogs, Visibility visibility)
        implements AutoCloseable {
    static Upstream connect(Settings settings, SourceSettings host) {
        Server server = new Server(host);
        try {
            ServerFacts facts = ServerFacts.read(server);
            Scope scope = new Scope(settings.filter());
            return new Upstream(
                    server,
                    facts,
                    scope,
                    new Catalog(server, facts, scope),
                    new Binlogs(server, facts),
                    new Visibility(server, facts));
        } catch (Problem e) {
            server.close();
            throw e;
        }
    }

    Cascades cascades(Map<TableId, MySqlTable> tables) {
        return new Cascades(tables, scope, catalog::foreignKeys);
    }

    @Override
    public void close() {
        server.close();
    }
    /** Without GTIDs, only the links between the servers show that they are of one cluster. */
    SourceIdentity identity() {
        Set<String> ids = new HashSet<>(Set.of(facts.uuid()));
        if (facts.isOn("log_bin")) {
            ids.addAll(ids(binlogs.end()));
            Role.read(server, facts).channels().forEach(channel -> ids.add(channel.source()));
            server.rows(facts.number() >= 80022 ? "SHOW REPLICAS" : "SHOW SLAVE HOSTS")
                    .forEach(replica -> ids.add(replica.get(replica.size() - 1)));
            ids.remove("");
        }
        return new SourceIdentity(server + " (server_uuid " + facts.uuid() + ")", ids, server.incarnation());
    }

    /** The UUIDs of the servers that a position names. */
    static Set<String> ids(LogPosition position) {
        return Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}")
                .matcher(position.save().toString())
                .results()
                .map(MatchResult::group)
                .collect(Collectors.toSet());
    }
}
