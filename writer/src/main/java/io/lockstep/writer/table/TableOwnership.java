package io.lockstep.writer.table;

import static io.lockstep.writer.sql.Sql.literal;

import io.lockstep.config.Settings;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.client.DistributedTable;
import io.lockstep.writer.client.Step;
import io.lockstep.writer.sql.Sql;
import io.lockstep.writer.type.ReplicaColumn;
import java.util.List;
import java.util.Optional;

/** Records which pipeline owns a replica table, in the comment of its version column, which follows every rename. */
public final class TableOwnership {
    /** The pipeline under whose name every Kafka Connect sink writes. */
    public static final String SINK = "kafka-sink";

    private static final String PREFIX = "Written by Lockstep's pipeline ";

    private final ClickHouseDdl ddl;
    private final String pipeline;

    public TableOwnership(Settings settings) {
        this(settings, settings.name());
    }

    /** That of the sinks which share these settings' state database. */
    public static TableOwnership ofSink(Settings settings) {
        return new TableOwnership(settings, SINK);
    }

    private TableOwnership(Settings settings, String name) {
        this.ddl = new ClickHouseDdl(settings.layout().cluster());
        this.pipeline = "'" + name + "' (state in " + settings.clickHouse().stateDatabase() + ")";
    }

    /** Whether any table in ClickHouse is another pipeline's. */
    public boolean othersOwnTables(ClickHouse clickHouse) {
        return clickHouse.hasRows("SELECT 1 FROM system.columns WHERE startsWith(comment, " + literal(PREFIX)
                + ") AND comment != " + literal(PREFIX + pipeline) + " LIMIT 1");
    }

    /** Every table that is this pipeline's, in the trash too. */
    public List<TableId> tables(ClickHouse clickHouse) {
        return withLocalTables(clickHouse).stream()
                .filter(table -> !DistributedTable.isLocal(table))
                .toList();
    }

    /** The same, and the local tables that this server has of them. */
    List<TableId> withLocalTables(ClickHouse clickHouse) {
        String sql = "SELECT database, table FROM system.columns WHERE database != 'system' AND comment = "
                + literal(PREFIX + pipeline);
        return clickHouse.rows(sql).stream()
                .map(row -> new TableId(row.get(0), row.get(1)))
                .toList();
    }

    public boolean owns(ReplicaTable table) {
        return owner(table).filter(pipeline::equals).isPresent();
    }

    /** Throws a refusal if the table is another pipeline's. */
    public void refuseIfForeign(ReplicaTable table) {
        owner(table).filter(other -> !other.equals(pipeline)).ifPresent(other -> {
            throw new Problem.Refusal(
                    "ClickHouse's " + table.name() + " is written by the pipeline " + other + ", so " + pipeline
                            + " does not touch it. Exclude the table, or set clickhouse.database.override.map."
                            + " If the other pipeline is gone for good, run 'lockstep adopt-tables'.");
        });
    }

    /** The design of a table that is this pipeline's from its first moment. */
    public ReplicaTable marked(ReplicaTable design) {
        return withComment(design, PREFIX + pipeline);
    }

    /** Makes a table this pipeline's, whoever had it. One that has no version column is about to be replaced. */
    public List<Step> claim(ReplicaTable table) {
        return owns(table) || table.column(table.engine().version()).isEmpty()
                ? List.of()
                : List.of(comment(table, PREFIX + pipeline));
    }

    /** Leaves a table to whichever pipeline comes next. */
    public Step release(ReplicaTable table) {
        return comment(table, "");
    }

    public static ReplicaTable unmarked(ReplicaTable table) {
        return owner(table).isPresent() ? withComment(table, "") : table;
    }

    private Step comment(ReplicaTable table, String text) {
        return ddl.alter(
                table.name(), "COMMENT COLUMN " + Sql.quote(table.engine().version()) + " " + literal(text));
    }

    private static ReplicaTable withComment(ReplicaTable table, String comment) {
        return table.with(table.columns().stream()
                .map(column -> column.name().equals(table.engine().version()) ? column.commented(comment) : column)
                .toList());
    }

    private static Optional<String> owner(ReplicaTable table) {
        return table.column(table.engine().version())
                .map(ReplicaColumn::comment)
                .filter(text -> text.startsWith(PREFIX))
                .map(text -> text.substring(PREFIX.length()));
    }
}
