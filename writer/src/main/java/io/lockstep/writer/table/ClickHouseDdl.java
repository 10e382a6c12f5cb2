package io.lockstep.writer.table;

import static io.lockstep.writer.sql.Sql.identifier;
import static io.lockstep.writer.sql.Sql.literal;
import static io.lockstep.writer.sql.Sql.quote;
import static java.util.stream.Collectors.joining;

import io.lockstep.model.TableId;
import io.lockstep.writer.client.Slots;
import io.lockstep.writer.client.Step;
import io.lockstep.writer.sql.Sql;
import io.lockstep.writer.sql.StatementHead;
import io.lockstep.writer.type.ReplicaColumn;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Builds the DDL statements that Lockstep sends to ClickHouse, each as a repeatable {@link Step}. */
public record ClickHouseDdl(@Nullable String cluster) {
    public Step createDatabase(String name) {
        return new Step("CREATE DATABASE IF NOT EXISTS " + identifier(name) + onCluster());
    }

    public Step create(ReplicaTable table) {
        ReplicaTable.Engine engine = table.engine();
        String elements = Stream.of(
                        Stream.ofNullable(table.sharding()).map(sharding -> Slots.placeholder(sharding.key())),
                        table.columns().stream().map(ReplicaColumn::sql),
                        table.extras().stream())
                .flatMap(some -> some)
                .collect(joining(",\n  ", StatementHead.COLUMN_LIST, "\n)"));
        List<String> names = new ArrayList<>(List.of(engine.version(), engine.deleted()));
        names.removeIf(String::isEmpty);
        String path = cluster == null ? "" : StatementHead.KEEPER_PATH + (names.isEmpty() ? "" : ", ");
        String arguments = path + quote(names);
        return new Step("CREATE TABLE IF NOT EXISTS " + quote(table.name()) + onCluster() + elements
                + "\nENGINE = " + (cluster == null ? "" : "Replicated") + "ReplacingMergeTree(" + arguments + ")"
                + clause("PARTITION BY", engine.partitionBy())
                + clause("ORDER BY", "(" + String.join(", ", engine.orderBy()) + ")")
                + clause("TTL", engine.ttl())
                + clause("SETTINGS", String.join(", ", engine.settings()))
                + clause("COMMENT", table.comment().isEmpty() ? "" : literal(table.comment())));
    }

    public Step view(TableId name, String query) {
        return new Step("CREATE OR REPLACE VIEW " + quote(name) + onCluster() + " AS " + query);
    }

    /** A table that reads those of a database whose names have a match for a regular expression. */
    Step merge(TableId name, List<ReplicaColumn> columns, String database, String tables, String comment) {
        return new Step("CREATE OR REPLACE TABLE " + quote(name) + onCluster()
                + columns.stream().map(ReplicaColumn::sql).collect(joining(", ", " (", ")")) + " ENGINE = Merge("
                + literal(database) + ", " + literal(tables) + ") COMMENT " + literal(comment));
    }

    public Step rename(TableId from, TableId to) {
        return new Step("RENAME TABLE IF EXISTS " + quote(from) + " TO " + quote(to) + onCluster());
    }

    /** After RENAME, a materialized view silently gets no rows from either name. EXCHANGE and DROP keep it attached. */
    List<Step> renameUnderViews(TableId from, TableId to) {
        String create = "CREATE TABLE IF NOT EXISTS " + quote(to) + onCluster() + " (placeholder UInt8) ENGINE = Null";
        String done = "SELECT count() < 2 FROM system.tables WHERE (" + Sql.isTable(from) + ") OR (" + Sql.isTable(to)
                + " AND engine = 'Null')";
        return List.of(new Step(create), exchange(from, to, done), drop(from));
    }

    /** Materialized views are attached by name, so they stay with {@code live}. */
    public Step exchange(TableId live, ReplicaTable shadow) {
        return exchange(live, shadow.name(), shadow.countNamed(live));
    }

    private Step exchange(TableId one, TableId other, String done) {
        return new Step("EXCHANGE TABLES " + quote(one) + " AND " + quote(other) + onCluster(), done);
    }

    public Step truncate(TableId table) {
        return new Step("TRUNCATE TABLE IF EXISTS " + quote(table) + onCluster());
    }

    public Step drop(TableId table) {
        return new Step("DROP TABLE IF EXISTS " + quote(table) + onCluster() + " SYNC");
    }

    public Step dropColumn(TableId table, String column) {
        return alter(table, "DROP COLUMN IF EXISTS " + quote(column));
    }

    public Step alter(TableId table, String action) {
        return new Step("ALTER TABLE " + quote(table) + onCluster() + " " + action);
    }

    private String onCluster() {
        return cluster == null ? "" : " ON CLUSTER " + identifier(cluster);
    }

    private static String clause(String keyword, String text) {
        return text.isEmpty() ? "" : "\n" + keyword + " " + text;
    }
}
