package io.lockstep.writer.table;

import io.lockstep.config.Layout;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.writer.client.DistributedTable;
import io.lockstep.writer.sql.Sql;
import io.lockstep.writer.sql.SqlTokens;
import io.lockstep.writer.type.ReplicaColumn;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A ClickHouse table, as it is or as it is to be made. Expressions are ClickHouse's SQL, and empty where absent.
 *
 * @param uuid empty until the table exists. For a sharded table it is the name of its local table.
 * @param extras its indexes, projections and constraints
 * @param sharding null unless it is spread over shards. All but its name is then that of its local tables.
 */
public record ReplicaTable(
        TableId name,
        String uuid,
        List<ReplicaColumn> columns,
        List<String> extras,
        Engine engine,
        String comment,
        @Nullable Sharding sharding) {
    private static final Pattern VOLATILE = Pattern.compile("\\b(now|today|rand|generate)\\w*\\(");

    /**
     * The table's engine, with its clauses.
     *
     * @param version the engine's first argument; empty unless it is a ReplacingMergeTree that has one
     * @param deleted its second; a table without it tells deleted rows by a sign column
     */
    public record Engine(
            String version,
            String deleted,
            List<String> orderBy,
            String partitionBy,
            String ttl,
            List<String> settings) {}

    /** On one server. */
    public ReplicaTable(
            TableId name,
            String uuid,
            List<ReplicaColumn> columns,
            List<String> extras,
            Engine engine,
            String comment) {
        this(name, uuid, columns, extras, engine, comment, null);
    }

    /** See {@link Sharding#flaw}. */
    public Optional<String> flaw() {
        return Optional.ofNullable(sharding).map(Sharding::flaw).filter(flaw -> !flaw.isEmpty());
    }

    public Optional<ReplicaColumn> column(String wanted) {
        return columns.stream().filter(column -> column.name().equals(wanted)).findFirst();
    }

    public List<String> storedColumns() {
        return columns.stream()
                .filter(ReplicaColumn::stored)
                .map(ReplicaColumn::name)
                .toList();
    }

    /** A query that gives 1 if this very table has that name, and else 0. */
    public String countNamed(TableId id) {
        return "SELECT count() FROM system.tables WHERE " + Sql.isTable(id) + " AND " + DistributedTable.IDENTITY
                + " = " + Sql.literal(uuid);
    }

    public ReplicaTable named(TableId newName) {
        return new ReplicaTable(newName, uuid, columns, extras, engine, comment, sharding);
    }

    public ReplicaTable with(List<ReplicaColumn> newColumns) {
        return new ReplicaTable(name, uuid, List.copyOf(newColumns), extras, engine, comment, sharding);
    }

    public ReplicaTable spread(@Nullable Sharding newSharding) {
        return new ReplicaTable(name, uuid, columns, extras, engine, comment, newSharding);
    }

    /** The columns of the sorting and partition keys. ClickHouse can neither rename nor retype them. */
    public Set<String> keyColumns() {
        return SqlTokens.names(String.join(", ", engine.orderBy()) + ", " + engine.partitionBy());
    }

    /** The columns of {@link #keyColumns} that differ between two versions of one source row. */
    public Set<String> unstableKeyColumns(TableSchema schema, Bookkeeping bookkeeping) {
        Set<String> sorted = SqlTokens.names(String.join(", ", engine.orderBy()));
        List<String> changing =
                List.of(bookkeeping.version(), bookkeeping.deleted(), engine.version(), engine.deleted());
        return keyColumns().stream()
                .filter(name -> schema.column(name).isEmpty())
                .flatMap(name -> column(name).stream())
                .filter(column -> changing.contains(column.name())
                        || (sorted.contains(column.name())
                                && VOLATILE.matcher(column.expression()).find()))
                .map(ReplicaColumn::name)
                .collect(Collectors.toSet());
    }

    /** What is saved of a table, to notice when someone else changes it. */
    public Fingerprint fingerprint(Layout.BinaryForm binary) {
        return new Fingerprint(
                uuid, columns.stream().collect(Collectors.toMap(ReplicaColumn::name, ReplicaColumn::type)), binary);
    }

    public record Fingerprint(String uuid, Map<String, String> types, Layout.BinaryForm binary) {}

    /** Whether its engine goes by versions of the kind that Lockstep writes. */
    public boolean versioned() {
        return column(engine.version()).map(ReplicaColumn::type).equals(Optional.of("UInt64"));
    }
}
