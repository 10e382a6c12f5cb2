package io.lockstep.writer.client;

import static io.lockstep.writer.sql.Sql.identifier;
import static io.lockstep.writer.sql.Sql.quote;
import static java.util.Objects.requireNonNull;

import io.lockstep.config.text.NameLimit;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.writer.sql.SqlTokens;
import io.lockstep.writer.sql.StatementHead;
import io.lockstep.writer.type.ReplicaColumn;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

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
        TableId local = Definition.read(shards.initiator(), name)
                .flatMap(Definition::distributed)
                .map(DistributedTable::local)
                .orElse(null);
        if (local != null && head.verb().equals("ALTER")) {
            alter(head, local, limit);
        } else if (local != null && head.verb().equals("TRUNCATE")) {
            onEach("TRUNCATE TABLE IF EXISTS " + quote(local));
        } else {
            if (local != null && head.verb().equals("DROP")) {
                drop(local);
            }
            shards.initiator().run(head.sql(false), limit);
            if ((local != null || head.tables().size() > 1)
                    && !head.tables().stream().allMatch(this::isHidden)) {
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
        Map<TableId, Definition> named = Definition.read(shards.initiator(), names);
        Map<TableId, DistributedTable> wanted = new HashMap<>();
        named.forEach((name, table) -> table.distributed()
                .ifPresent(now -> wanted.put(name, new DistributedTable(shards.cluster(), now.local(), now.key()))));
        Set<TableId> all = new HashSet<>(names);
        wanted.values().forEach(table -> all.add(table.local()));
        Map<ClickHouse, Map<TableId, Definition>> byShard = read(all);
        Map<TableId, TableId> changed = new HashMap<>();
        for (TableId name : names) {
            DistributedTable table = wanted.get(name);
            Optional<List<ReplicaColumn>> columns = table == null ? Optional.empty() : complete(table.local(), byShard);
            if (table != null
                    && columns.isPresent()
                    && !columns.equals(Optional.ofNullable(named.get(name)).map(Definition::columns))) {
                changed.put(name, table.local());
            }
            for (ClickHouse server : holders(name)) {
                Definition actual = server.equals(shards.initiator())
                        ? named.get(name)
                        : requireNonNull(byShard.get(server)).get(name);
                // A table of another kind is the user's.
                boolean own = actual != null && actual.distributed().isPresent();
                if (table == null && own) {
                    server.run("DROP TABLE IF EXISTS " + quote(name) + " SYNC", Duration.ZERO);
                } else if (table != null && columns.isPresent() && (actual == null || own)) {
                    update(server, name, actual, table, columns.get());
                }
            }
        }
        return changed;
    }

    /** Puts a Distributed table of this name over a local table that has none. */
    public void name(TableId name, TableId local) {
        complete(local, read(Set.of(local)))
                .ifPresent(columns -> update(
                        shards.initiator(),
                        name,
                        null,
                        new DistributedTable(shards.cluster(), local, "rand()"),
                        columns));
    }

    public void drop(TableId local) {
        onEach("DROP TABLE IF EXISTS " + quote(local) + " SYNC");
    }

    /** The initiator's Distributed table comes after the local ones, so that a crash leaves the table missing. */
    private void create(TableId name, String key, String definition) {
        Definition old = Definition.read(shards.initiator(), name).orElse(null);
        if (old != null) {
            if (old.distributed().filter(this::hasNoLocalTable).isEmpty()) {
                derive(Set.of(name));
                return;
            }
            shards.initiator().run("DROP TABLE IF EXISTS " + quote(name) + " SYNC", Duration.ZERO);
        }
        DistributedTable table = new DistributedTable(shards.cluster(), newLocalName(name), key);
        String placeholder = Slots.placeholder(key);
        int at = definition.indexOf(placeholder);
        for (Shards.Shard shard : shards.all()) {
            String own = definition.substring(0, at)
                    + shard.slots().constraint(key)
                    + definition.substring(at + placeholder.length());
            create(shard.server(), table.local(), "CREATE TABLE " + quote(table.local()) + own);
        }
        List<ReplicaColumn> columns = Definition.read(shards.all().get(0).server(), table.local())
                .orElseThrow(() -> new Problem.Outage(table.local() + " vanished from ClickHouse just now.", null))
                .columns();
        create(shards.initiator(), name, "CREATE TABLE IF NOT EXISTS " + quote(name) + table.definition(columns));
        if (!isHidden(name)) {
            derive(Set.of(name));
        }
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

    /** Creates a local table where it is missing, and gives its columns. Empty if no shard has it. */
    private static Optional<List<ReplicaColumn>> complete(
            TableId local, Map<ClickHouse, Map<TableId, Definition>> byShard) {
        Optional<Definition> first = byShard.values().stream()
                .flatMap(tables -> Stream.ofNullable(tables.get(local)))
                .findFirst();
        first.ifPresent(table -> byShard.forEach((server, tables) -> tables.computeIfAbsent(local, missing -> {
            create(server, local, Slots.withNone(table.create()));
            return table;
        })));
        return first.map(Definition::columns);
    }

    private static void update(
            ClickHouse server,
            TableId name,
            @Nullable Definition actual,
            DistributedTable table,
            List<ReplicaColumn> columns) {
        if (actual == null) {
            create(server, name, "CREATE TABLE IF NOT EXISTS " + quote(name) + table.definition(columns));
        } else if (!actual.columns().equals(columns) || !actual.distributed().equals(Optional.of(table))) {
            server.run("CREATE OR REPLACE TABLE " + quote(name) + table.definition(columns), Duration.ZERO);
        }
    }

    private Map<ClickHouse, Map<TableId, Definition>> read(Set<TableId> tables) {
        Map<ClickHouse, Map<TableId, Definition>> byShard = new LinkedHashMap<>();
        shards.all().forEach(shard -> byShard.put(shard.server(), Definition.read(shard.server(), tables)));
        return byShard;
    }

    private boolean hasNoLocalTable(DistributedTable table) {
        return read(Set.of(table.local())).values().stream().allMatch(Map::isEmpty);
    }

    /** The servers that have a Distributed table of this name. */
    private List<ClickHouse> holders(TableId name) {
        return isHidden(name) ? List.of(shards.initiator()) : shards.initiator().servers();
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

    private static void create(ClickHouse server, TableId table, String sql) {
        try {
            server.run(sql, Duration.ZERO);
        } catch (StatementRejected maybeNoDatabase) {
            server.run("CREATE DATABASE IF NOT EXISTS " + identifier(table.namespace()), Duration.ZERO);
            server.run(sql, Duration.ZERO);
        }
    }
}
