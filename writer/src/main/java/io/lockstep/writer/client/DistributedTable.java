package io.lockstep.writer.client;

import static io.lockstep.writer.sql.Sql.literal;
import static java.util.stream.Collectors.joining;

import io.lockstep.model.TableId;
import io.lockstep.writer.sql.Sql;
import io.lockstep.writer.sql.SqlTokens;
import io.lockstep.writer.type.ReplicaColumn;
import java.util.List;
import java.util.Optional;

/**
 * The Distributed table that stands under a sharded replica table's name. Its local table has one name on all shards
 * and keeps it for life. So a RENAME or an EXCHANGE moves only this table, and no reader sees half of one.
 *
 * @param key the sharding key
 */
public record DistributedTable(String cluster, TableId local, String key) {
    private static final String LOCAL_NAME = "\\w*_local_[0-9a-f]{12}";
    private static final String IN_ENGINE = literal("^Distributed\\(.*?, '(" + LOCAL_NAME + ")', ");

    /** The condition for the row of such a table in {@code system.tables}. */
    static final String IS_ONE = "match(engine_full, " + IN_ENGINE + ")";

    /** What tells the table of a row there from every other. A Distributed table's own UUID changes with its columns. */
    public static final String IDENTITY = "if(" + IS_ONE + ", extract(engine_full, " + IN_ENGINE + "), toString(uuid))";

    /** Empty for any other engine, and for a Distributed table of the user's. */
    public static Optional<DistributedTable> parse(String engine) {
        if (!engine.startsWith("Distributed(")) {
            return Optional.empty();
        }
        List<String> arguments = SqlTokens.of(engine).arguments();
        if (arguments.size() < 4) {
            return Optional.empty();
        }
        TableId local = new TableId(Sql.unquote(arguments.get(1)), Sql.unquote(arguments.get(2)));
        return Optional.of(new DistributedTable(Sql.unquote(arguments.get(0)), local, arguments.get(3)))
                .filter(table -> isLocal(local));
    }

    /** Whether it is named like one of Lockstep's local tables. */
    public static boolean isLocal(TableId table) {
        return table.namespace().endsWith("_local") && table.name().matches(LOCAL_NAME);
    }

    /** Every one of a server. */
    public static List<DistributedTable> all(ClickHouse server) {
        return server.column("SELECT engine_full FROM system.tables WHERE engine = 'Distributed'").stream()
                .flatMap(engine -> parse(engine).stream())
                .toList();
    }

    /** CREATE TABLE AS gives a sharded table a second name, and the rows under both are the same. */
    public static boolean isShared(ClickHouse initiator, String localName) {
        return all(initiator).stream()
                        .filter(table -> table.local().name().equals(localName))
                        .count()
                > 1;
    }

    /** All of a CREATE TABLE after the name. */
    String definition(List<ReplicaColumn> columns) {
        return columns.stream().map(ReplicaColumn::sql).collect(joining(", ", " (", ")")) + " ENGINE = Distributed("
                + literal(cluster) + ", " + literal(local.namespace()) + ", " + literal(local.name()) + ", " + key
                + ")";
    }
}
