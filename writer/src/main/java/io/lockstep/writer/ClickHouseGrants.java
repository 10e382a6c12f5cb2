package io.lockstep.writer;

import static io.lockstep.writer.sql.Sql.identifier;
import static java.util.stream.Collectors.joining;

import io.lockstep.config.ClickHouseSettings;
import io.lockstep.config.ConsistentSettings;
import io.lockstep.config.HistorySettings;
import io.lockstep.config.Settings;
import io.lockstep.model.Finding;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.client.Shards;
import io.lockstep.writer.client.StatementRejected;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** The grants that Lockstep needs in ClickHouse, and the one statement that gives those that its user lacks. */
public final class ClickHouseGrants {
    private static final String ON_TABLES =
            "SELECT, INSERT, ALTER TABLE, CREATE DATABASE, CREATE TABLE, DROP TABLE, TRUNCATE, OPTIMIZE";

    private final ClickHouseSettings connection;

    /** The privileges on each database, table or engine. */
    private final Map<String, Set<String>> needed = new LinkedHashMap<>();

    /** @param tables the source's */
    public ClickHouseGrants(Settings settings, Collection<TableId> tables) {
        this(settings.clickHouse());
        String state = settings.clickHouse().stateDatabase();
        Stream.of(
                        tables.stream().map(settings.naming()::replicaOf).map(TableId::namespace),
                        Stream.ofNullable(settings.history()).map(HistorySettings::database),
                        Stream.of(state, state + "_trash"))
                .flatMap(databases -> databases)
                .forEach(database -> need(ON_TABLES, everyTable(database)));
        if (settings.consistent().enabled()) {
            Stream.concat(
                            tables.stream()
                                    .filter(settings.consistent()::includes)
                                    .map(settings.naming()::replicaOf)
                                    .map(table ->
                                            ConsistentSettings.viewOf(table).namespace()),
                            Stream.of(ConsistentSettings.cloneDatabase(settings.clickHouse())))
                    .forEach(database -> need(ON_TABLES + ", CREATE VIEW, DROP VIEW", everyTable(database)));
        }
        List.of("processes", "parts", "mutations").forEach(table -> need("SELECT", "system." + table));
        boolean clustered = settings.clickHouse().cluster() != null;
        need("TABLE ENGINE", (clustered ? "Replicated" : "") + "ReplacingMergeTree");
        // A table of the Null engine holds a name for a moment, so that materialized views stay attached to it.
        need("TABLE ENGINE", "`Null`");
        for (TableId merged : settings.shaping().mergedTables()) {
            need("SELECT, CREATE DATABASE, CREATE TABLE, DROP TABLE", everyTable(merged.namespace()));
            if (settings.clickHouse().shards() == null) {
                need("TABLE ENGINE", "Merge");
            } else {
                need("CREATE VIEW, DROP VIEW", everyTable(merged.namespace()));
            }
        }
        if (clustered) {
            need("CLUSTER, REMOTE", "*.*");
        }
        if (settings.clickHouse().shards() != null) {
            need(ON_TABLES, everyTable(Shards.database(settings.clickHouse())));
            need("SELECT", "system.clusters");
            need("TABLE ENGINE", "Distributed");
            need("REMOTE, KILL QUERY", "*.*");
        }
    }

    private ClickHouseGrants(ClickHouseSettings connection) {
        this.connection = connection;
    }

    /** Those of the telemetry command, which has these tables. */
    public static ClickHouseGrants forTelemetry(ClickHouseSettings connection, Collection<TableId> tables) {
        ClickHouseGrants grants = new ClickHouseGrants(connection);
        tables.forEach(table -> grants.need(
                "SELECT, INSERT, ALTER TABLE, CREATE DATABASE, CREATE TABLE", everyTable(table.namespace())));
        grants.need("SELECT", "system.processes");
        boolean clustered = connection.cluster() != null;
        Stream.of("MergeTree", "ReplacingMergeTree")
                .forEach(engine -> grants.need("TABLE ENGINE", (clustered ? "Replicated" : "") + engine));
        if (clustered) {
            grants.need("CLUSTER, REMOTE", "*.*");
        }
        return grants;
    }

    /** One error for all that is missing, on any shard. */
    public Optional<Finding> missing(ClickHouse clickHouse) {
        Map<String, Set<String>> missing = new LinkedHashMap<>();
        List<String> places = new ArrayList<>();
        servers(clickHouse).forEach((name, server) -> {
            if (addMissing(server, missing)) {
                places.add(name);
            }
        });
        if (missing.isEmpty()) {
            return Optional.empty();
        }
        String user = connection.user();
        String cluster = connection.cluster();
        return Optional.of(Finding.error(
                "ClickHouse's user '" + user + "' lacks a grant on " + String.join(" and ", places) + "."
                        + (cluster == null && clickHouse.shards().isEmpty() ? "" : " Every server needs it."),
                missing.entrySet().stream()
                        .map(grant -> on(grant.getValue(), grant.getKey()))
                        .collect(joining(", ", "GRANT ", " TO " + identifier(user)))));
    }

    private Map<String, ClickHouse> servers(ClickHouse clickHouse) {
        Map<String, ClickHouse> servers = new LinkedHashMap<>(Map.of(connection.toString(), clickHouse));
        try {
            clickHouse.shards().stream()
                    .flatMap(shards -> shards.all().stream())
                    .filter(shard -> !shard.server().equals(clickHouse))
                    .forEach(shard -> servers.put(shard.name(), shard.server()));
            return servers;
        } catch (Problem.Refusal findingThemNeedsGrantsToo) {
            return servers;
        }
    }

    /** Returns whether this server lacks any. */
    private boolean addMissing(ClickHouse server, Map<String, Set<String>> missing) {
        List<String> objects = needed.entrySet().stream()
                .filter(grant -> lacks(server, on(grant.getValue(), grant.getKey())))
                .map(Map.Entry::getKey)
                .toList();
        for (String object : objects) {
            needed.getOrDefault(object, Set.of()).stream()
                    .filter(privilege -> lacks(server, on(List.of(privilege), object)))
                    .forEach(missing.computeIfAbsent(object, none -> new LinkedHashSet<>())::add);
        }
        return !objects.isEmpty();
    }

    private void need(String privileges, String object) {
        needed.computeIfAbsent(object, none -> new LinkedHashSet<>()).addAll(List.of(privileges.split(", ")));
    }

    private static String everyTable(String database) {
        return identifier(database) + ".*";
    }

    private static String on(Collection<String> privileges, String object) {
        return String.join(", ", privileges) + " ON " + object;
    }

    private static boolean lacks(ClickHouse server, String grant) {
        try {
            return !server.value("CHECK GRANT " + grant).equals("1");
        } catch (StatementRejected tooOldToSay) {
            return false;
        }
    }
}
