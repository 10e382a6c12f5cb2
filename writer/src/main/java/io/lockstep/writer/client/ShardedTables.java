package io.lockstep.writer.client;

import static io.lockstep.writer.sql.Sql.identifier;
import static io.lockstep.writer.sql.Sql.quote;
import static java.util.stream.Collectors.toSet;

import io.lockstep.config.text.NameLimit;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.writer.sql.ReservedColumns;
import io.lockstep.writer.sql.Sql;
import io.lockstep.writer.sql.SqlTokens;
import io.lockstep.writer.sql.StatementHead;
import io.lockstep.writer.type.ReplicaColumn;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;

/**
 * Runs a statement that was written for one server on a table that may be sharded. Each can be repeated after it has
 * reached only some shards. The initiator says which local table has which name, the local tables say which columns
 * there are, and every Distributed table is derived from those two.
 */
public record ShardedTables(Shards shards) {
    private static final int LONGEST_STEM = 80;

    void execute(StatementHead head, Duration limit) {
        TableId name = head.tables().get(0);
        Optional<String> key = SqlTokens.of(head.rest()).arguments().stream()
                .flatMap(element -> Slots.keyOf(element).stream())
                .findFirst();
        if (head.verb().equals("CREATE") && key.isPresent()) {
            create(name, key.get(), head.rest());
            return;
        }
        TableId local = localOf(name).orElse(null);
        if (local != null && head.verb().equals("ALTER")) {
            alter(head, local, limit);
        } else if (local != null && head.verb().equals("TRUNCATE")) {
            onEach("TRUNCATE TABLE IF EXISTS " + quote(local));
        } else {
            if (local != null && head.verb().equals("DROP")) {
                drop(local);
            }
            shards.initiator().run(head.sql(false), limit);
            if (local != null || head.tables().size() > 1) {
                derive(Set.copyOf(head.tables()));
            }
        }
    }

    /**
     * Makes the Distributed tables of these names right on every server. A shard that lacks a local table gets an empty
     * one, so that queries work until the table has been rebuilt.
     *
     * @return the local table of each whose columns had to be changed on the initiator
     */
    public Map<TableId, TableId> derive(Set<TableId> names) {
        Map<TableId, DistributedTable> wanted = new HashMap<>();
        DistributedTable.find(shards.initiator(), names)
                .forEach((name, table) -> table.ifPresent(
                        found -> wanted.put(name, new DistributedTable(shards.cluster(), found.local(), found.key()))));
        Map<TableId, List<ReplicaColumn>> columns =
                complete(wanted.values().stream().map(DistributedTable::local).collect(toSet()));
        Map<TableId, TableId> changed = new HashMap<>();
        for (ClickHouse server : shards.initiator().servers()) {
            boolean initiates = server.equals(shards.initiator());
            Set<TableId> shown =
                    names.stream().filter(name -> initiates || !isHidden(name)).collect(toSet());
            Map<TableId, Optional<DistributedTable>> actual = DistributedTable.find(server, shown);
            Map<TableId, List<ReplicaColumn>> actualColumns = columns(server, shown);
            // A table of another kind is the user's.
            shown.removeIf(name -> actual.containsKey(name) && actual.get(name).isEmpty());
            for (TableId name : shown) {
                DistributedTable table = wanted.get(name);
                List<ReplicaColumn> own = table == null ? null : columns.get(table.local());
                if (table == null && actual.containsKey(name) && !initiates) {
                    server.run("DROP TABLE IF EXISTS " + quote(name) + " SYNC", Duration.ZERO);
                } else if (table != null && own != null) {
                    boolean sameColumns = own.equals(actualColumns.get(name));
                    if (!sameColumns || !Optional.of(table).equals(actual.get(name))) {
                        define(server, "CREATE OR REPLACE TABLE ", name, table.definition(own));
                    }
                    if (!sameColumns && initiates) {
                        changed.put(name, table.local());
                    }
                }
            }
        }
        return changed;
    }

    /** Puts a Distributed table of this name over a local table, unless the name is taken. */
    public void name(TableId name, TableId local, String key) {
        List<ReplicaColumn> columns = complete(Set.of(local)).get(local);
        if (columns != null) {
            String definition = new DistributedTable(shards.cluster(), local, key).definition(columns);
            define(shards.initiator(), "CREATE TABLE IF NOT EXISTS ", name, definition);
        }
    }

    public void drop(TableId local) {
        onEach("DROP TABLE IF EXISTS " + quote(local) + " SYNC");
    }

    private void create(TableId name, String key, String definition) {
        Optional<TableId> old = localOf(name);
        if (old.isPresent() && complete(Set.of(old.get())).isEmpty()) {
            shards.initiator().run("DROP TABLE IF EXISTS " + quote(name) + " SYNC", Duration.ZERO);
        }
        if (shards.initiator().value("EXISTS TABLE " + quote(name)).equals("0")) {
            TableId local = newLocalName(name);
            String placeholder = Slots.placeholder(key);
            int at = definition.indexOf(placeholder);
            for (Shards.Shard shard : shards.all()) {
                String own = definition.substring(0, at)
                        + shard.slots().constraint(key)
                        + definition.substring(at + placeholder.length());
                define(shard.server(), "CREATE TABLE ", local, own);
            }
            name(name, local, key);
        }
        derive(Set.of(name));
    }

    private void alter(StatementHead head, TableId local, Duration limit) {
        SqlTokens action = SqlTokens.of(head.rest());
        if (action.has(0, "DROP", "COLUMN")) {
            // Only the Distributed table knows whether a materialized view needs the column.
            shards.initiator().run(head.sql(false), limit);
        }
        Problem.Outage timeout = null;
        for (Shards.Shard shard : shards.all()) {
            try {
                shard.server().run("ALTER TABLE " + quote(local) + head.rest(), limit);
            } catch (Problem.Outage outage) {
                // The mutation may go on in the background, and the other shards need theirs.
                if (!ClickHouseErrors.isTimeout(outage)) {
                    throw outage;
                }
                timeout = outage;
            }
        }
        if (action.has(1, "COLUMN")) {
            derive(Set.copyOf(head.tables()));
        }
        if (timeout != null) {
            throw timeout;
        }
    }

    /** Creates each of these local tables where it is missing, and gives the columns of those that any shard has. */
    private Map<TableId, List<ReplicaColumn>> complete(Set<TableId> locals) {
        Map<ClickHouse, Map<TableId, List<ReplicaColumn>>> byShard = new LinkedHashMap<>();
        shards.all().forEach(shard -> byShard.put(shard.server(), columns(shard.server(), locals)));
        Map<TableId, List<ReplicaColumn>> found = new HashMap<>();
        byShard.forEach((holder, tables) -> tables.forEach((local, columns) -> {
            if (found.putIfAbsent(local, columns) == null) {
                byShard.forEach((other, has) -> {
                    if (!has.containsKey(local)) {
                        String create = holder.value(
                                "SELECT create_table_query FROM system.tables WHERE " + Sql.isTable(local));
                        createDatabase(other, local);
                        other.run(Slots.withNone(create), Duration.ZERO);
                    }
                });
            }
        }));
        return found;
    }

    private Optional<TableId> localOf(TableId name) {
        return DistributedTable.find(shards.initiator(), Set.of(name)).values().stream()
                .flatMap(Optional::stream)
                .map(DistributedTable::local)
                .findFirst();
    }

    /** Shadow tables and the trash are for no reader, so the initiator alone has their names. */
    private boolean isHidden(TableId name) {
        String state = shards.settings().stateDatabase();
        return name.namespace().equals(state) || name.namespace().equals(state + "_trash");
    }

    /** It begins with the name of the replica table, which a shadow table has after its own prefix. */
    private TableId newLocalName(TableId name) {
        String database = Shards.database(shards.settings());
        String stem = isHidden(name) ? name.name().replaceAll("^shadow_\\w{8}_|_\\w{8}$", "") : name.toString();
        String end = "_local_" + UUID.randomUUID().toString().substring(0, 13).replace("-", "");
        int room = Math.min(LONGEST_STEM, NameLimit.room(database) - end.length());
        return new TableId(database, NameLimit.start(stem.replaceAll("\\W", "_"), room) + end);
    }

    private void onEach(String sql) {
        shards.all().forEach(shard -> shard.server().run(sql, Duration.ZERO));
    }

    private static void define(ClickHouse server, String verb, TableId name, String definition) {
        createDatabase(server, name);
        server.run(verb + quote(name) + definition, Duration.ZERO);
    }

    private static void createDatabase(ClickHouse server, TableId table) {
        server.run("CREATE DATABASE IF NOT EXISTS " + identifier(table.namespace()), Duration.ZERO);
    }

    /** As far as a Distributed table can have them: with no codec or TTL. */
    private static Map<TableId, List<ReplicaColumn>> columns(ClickHouse server, Set<TableId> tables) {
        Map<TableId, List<ReplicaColumn>> found = new HashMap<>();
        for (List<String> row : server.rows("SELECT database, table, name, type, default_kind, default_expression,"
                + " comment FROM system.columns WHERE " + Sql.amongTables(tables, "table", DistributedTable.MOST_NAMED)
                + " ORDER BY position")) {
            found.computeIfAbsent(new TableId(row.get(0), row.get(1)), none -> new ArrayList<>())
                    .add(new ReplicaColumn(ReservedColumns.inSource(row.get(2)), row.get(3), row.get(4), row.get(5), "")
                            .commented(row.get(6)));
        }
        found.keySet().retainAll(tables);
        return found;
    }
}
