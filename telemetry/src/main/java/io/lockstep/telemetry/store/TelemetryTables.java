package io.lockstep.telemetry.store;

import static io.lockstep.writer.sql.Sql.identifier;
import static io.lockstep.writer.sql.Sql.literal;
import static io.lockstep.writer.sql.Sql.quote;
import static java.util.stream.Collectors.joining;

import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.telemetry.block.ArrowTypes;
import io.lockstep.telemetry.block.BadBlock;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.client.StatementRejected;
import io.lockstep.writer.sql.Sql;
import io.lockstep.writer.sql.StatementHead;
import io.lockstep.writer.table.ClickHouseDdl;
import io.lockstep.writer.type.ReplicaColumn;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Creates telemetry's tables, keeps their retention, and adds the columns that blocks bring. Safe from any thread. */
final class TelemetryTables {
    private static final Logger LOG = LoggerFactory.getLogger(TelemetryTables.class);

    /** The comment of a table whose retention is Lockstep's to set. */
    private static final String OWN = "Created by lockstep telemetry";

    /** How many inserts later a retry is still known as one. */
    private static final int WINDOW = 10_000;

    private static final Pattern HAS_WINDOW = Pattern.compile("non_replicated_deduplication_window = [1-9]");
    private static final Pattern NEW_NAME = Pattern.compile("[\\p{L}_][\\p{L}\\p{N}_.-]*");

    private final ClickHouse clickHouse;
    private final Map<TableId, TelemetryLayout> layouts;
    private final String ttl;
    private final @Nullable String cluster;
    private final Map<TableId, Map<String, String>> known = new ConcurrentHashMap<>();

    TelemetryTables(
            ClickHouse clickHouse,
            Map<TableId, TelemetryLayout> layouts,
            Duration retention,
            @Nullable String cluster) {
        this.clickHouse = clickHouse;
        this.layouts = layouts;
        // As ClickHouse prints it.
        this.ttl = "TTL toDateTime(ts) + toIntervalSecond(" + retention.toSeconds() + ")";
        this.cluster = cluster;
    }

    /** The table's column types by name, once it exists and has all of a block's columns. */
    Map<String, String> holding(TableId table, Map<String, String> block) {
        Map<String, String> columns = known.get(table);
        return columns != null && columns.keySet().containsAll(block.keySet()) ? columns : prepare(table, block);
    }

    /** For when the table may have been dropped or altered. */
    void forget(TableId table) {
        known.remove(table);
    }

    private synchronized Map<String, String> prepare(TableId table, Map<String, String> block) {
        try {
            if (!known.containsKey(table)) {
                createOrAdjust(table);
            }
            Map<String, String> columns = columns(table);
            known.put(table, columns);
            if (!columns.keySet().containsAll(block.keySet())) {
                addColumns(table, columns, block);
                columns = columns(table);
                known.put(table, columns);
            }
            return columns;
        } catch (StatementRejected rejected) {
            forget(table);
            throw new Problem.Refusal("Cannot prepare " + table + ". " + rejected.getMessage(), rejected);
        }
    }

    private void createOrAdjust(TableId table) {
        TelemetryLayout layout = layouts.getOrDefault(table, TelemetryLayout.CUSTOM);
        List<List<String>> found =
                clickHouse.rows("SELECT engine, engine_full, comment FROM system.tables WHERE " + Sql.isTable(table));
        if (found.isEmpty()) {
            if (!clickHouse.hasRows("SELECT 1 FROM system.databases WHERE name = " + literal(table.namespace()))) {
                clickHouse.execute(new ClickHouseDdl(cluster)
                        .createDatabase(table.namespace())
                        .sql());
            }
            clickHouse.execute(create(table, layout));
            return;
        }
        String definition = found.get(0).get(1);
        if (found.get(0).get(0).matches("(?!Replicated|Shared).*MergeTree")
                && !HAS_WINDOW.matcher(definition).find()) {
            alter(table, "MODIFY SETTING non_replicated_deduplication_window = " + WINDOW);
        }
        if (found.get(0).get(2).equals(OWN) && layout != TelemetryLayout.SNAPSHOTS && !definition.contains(ttl)) {
            alter(table, "MODIFY " + ttl);
        }
    }

    private String create(TableId table, TelemetryLayout layout) {
        boolean state = layout == TelemetryLayout.SNAPSHOTS;
        // A row without a time would be dated 1970, and expire at once.
        String columns = layout.columns().stream()
                .map(column -> column.name().equals(TelemetryLayout.TIME) ? column.defaulting("now64(6)") : column)
                .map(ReplicaColumn::sql)
                .collect(joining(", "));
        String family = state ? "ReplacingMergeTree" : "MergeTree";
        return "CREATE TABLE IF NOT EXISTS " + quote(table)
                + (cluster == null ? "" : " ON CLUSTER " + identifier(cluster))
                + " (" + columns + ") ENGINE = "
                + (cluster == null ? family : "Replicated" + family + "(" + StatementHead.KEEPER_PATH + ")")
                + " ORDER BY (" + layout.orderBy + ")"
                + (state ? "" : " PARTITION BY toDate(ts) " + ttl)
                + " SETTINGS non_replicated_deduplication_window = " + WINDOW
                + (state
                        ? ", old_parts_lifetime = 30"
                        : ", ttl_only_drop_parts = 1, materialize_ttl_recalculate_only = 1")
                + " COMMENT " + literal(OWN);
    }

    /** ClickHouse would skip a block's other columns without a word, and pg_stat_ch gains some in most releases. */
    private void addColumns(TableId table, Map<String, String> columns, Map<String, String> block) {
        Map<String, String> added = new LinkedHashMap<>(block);
        added.keySet().removeAll(columns.keySet());
        if (added.size() == block.size() && columns.size() > 1) {
            throw new BadBlock("The block has none of the columns of " + table + ". Check its block format.");
        } else if (columns.size() + added.size() > ArrowTypes.MAX_COLUMNS) {
            throw new BadBlock("The block would give " + table + " more than " + ArrowTypes.MAX_COLUMNS
                    + " columns. Give it a route of its own.");
        } else if (!added.keySet().stream().map(NEW_NAME::matcher).allMatch(Matcher::matches)) {
            throw new BadBlock("The name of a column that " + table + " lacks may have only letters, digits and _ . -");
        }
        // A block that is refused for a type must leave the table as it is.
        BlockInsert.of(table, block, columns);
        try {
            alter(
                    table,
                    added.entrySet().stream()
                            .map(column ->
                                    "ADD COLUMN IF NOT EXISTS " + identifier(column.getKey()) + " " + column.getValue())
                            .collect(joining(", ")));
        } catch (StatementRejected rejected) {
            forget(table);
            if (clickHouse.hasRows("SELECT 1 FROM system.tables WHERE " + Sql.isTable(table))) {
                throw new BadBlock(String.valueOf(rejected.getMessage()));
            }
            throw rejected;
        }
        LOG.info("Added the columns {} to {}", String.join(", ", added.keySet()), table);
    }

    private Map<String, String> columns(TableId table) {
        Map<String, String> columns = new LinkedHashMap<>();
        clickHouse
                .rows("SELECT name, type FROM system.columns WHERE database = " + literal(table.namespace())
                        + " AND table = " + literal(table.name()))
                .forEach(row -> columns.put(row.get(0), row.get(1)));
        if (columns.isEmpty()) {
            forget(table);
            throw new Problem.Outage(table + " has just been dropped. It is created again with the next insert.", null);
        }
        return columns;
    }

    private void alter(TableId table, String action) {
        clickHouse.execute(new ClickHouseDdl(cluster).alter(table, action).sql());
    }
}
