package io.lockstep.writer;

import static io.lockstep.writer.sql.Sql.quote;

import io.lockstep.config.Settings;
import io.lockstep.model.Finding;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.client.StatementRejected;
import io.lockstep.writer.client.Step;
import io.lockstep.writer.plan.Adoption;
import io.lockstep.writer.plan.Plan;
import io.lockstep.writer.plan.Planner;
import io.lockstep.writer.rows.ReplicaRows;
import io.lockstep.writer.table.ClickHouseDdl;
import io.lockstep.writer.table.ReplicaCatalog;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.table.TableOwnership;
import io.lockstep.writer.type.ClickHouseCapabilities;
import io.lockstep.writer.type.ClickHouseDialect;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a start would do to ClickHouse, found without changing anything. A failure to log in is thrown. */
public record ClickHousePreflight(List<Finding> findings, List<TablePreview> tables) {
    /** The first long-term release with the analyzer on, and with formatRow and deleted rows as Lockstep uses them. */
    private static final int OLDEST_YEAR = 24;

    private static final int OLDEST_MONTH = 3;

    /**
     * What awaits one table.
     *
     * @param action created, adopted, corrected or rebuilt, and why
     * @param statements the CREATE or ALTER statements for it
     */
    public record TablePreview(TableId source, TableId replica, String action, List<String> statements) {}

    public static ClickHousePreflight run(Settings settings, List<TableSchema> shapes) {
        List<Finding> findings = new ArrayList<>();
        List<TablePreview> tables = new ArrayList<>();
        try (ClickHouse clickHouse = new ClickHouse(settings.clickHouse())) {
            ClickHouseDialect dialect = new ClickHouseDialect(ClickHouseCapabilities.of(clickHouse), settings.layout());
            Map<TableId, TableSchema> named = new LinkedHashMap<>();
            for (TableSchema shape : shapes) {
                TableId name = settings.naming().replicaOf(shape.id());
                TableSchema other = named.putIfAbsent(name, shape);
                if (other != null) {
                    findings.add(error(
                            other.id() + " and " + shape.id() + " would both be " + name + " in ClickHouse.",
                            "Exclude or rename one of them."));
                }
            }
            findings.addAll(grants(clickHouse, settings, named.keySet()));
            findings.addAll(version(clickHouse));
            ReplicaCatalog catalog = new ReplicaCatalog(clickHouse);
            TableOwnership ownership = new TableOwnership(settings);
            Map<TableId, Supplier<ReplicaTable>> existing = catalog.find(named.keySet());
            named.forEach((name, shape) -> {
                try {
                    Optional<ReplicaTable> table =
                            Optional.ofNullable(existing.get(name)).map(Supplier::get);
                    table.ifPresent(ownership::refuseIfForeign);
                    tables.add(prospect(clickHouse, dialect, shape, name, table.orElse(null)));
                } catch (Problem.Halt | Problem.Refusal halt) {
                    findings.add(error(String.valueOf(halt.getMessage()), "Do that before the start."));
                }
            });
        } catch (StatementRejected rejected) {
            findings.add(error(String.valueOf(rejected.getMessage()), "Check the overrides and the user's profile."));
        }
        return new ClickHousePreflight(findings, tables);
    }

    private static TablePreview prospect(
            ClickHouse clickHouse,
            ClickHouseDialect dialect,
            TableSchema shape,
            TableId name,
            @Nullable ReplicaTable table) {
        Planner planner = new Planner(dialect);
        ClickHouseDdl ddl = new ClickHouseDdl(dialect.layout().cluster());
        if (table == null) {
            return new TablePreview(
                    shape.id(),
                    name,
                    "created",
                    List.of(ddl.create(planner.design(name, shape)).sql()));
        }
        Plan plan = new Adoption(planner, new ReplicaRows(clickHouse, dialect)).plan(shape, table, null, version -> {});
        if (plan instanceof Plan.Rebuild rebuild) {
            return new TablePreview(
                    shape.id(),
                    name,
                    "rebuilt: " + rebuild.reason(),
                    List.of(ddl.create(rebuild.design()).sql()));
        }
        Plan.InPlace inPlace = (Plan.InPlace) plan;
        String action = inPlace.backfillReasons().isEmpty()
                ? "adopted"
                : "corrected: " + String.join("; ", inPlace.backfillReasons());
        return new TablePreview(
                shape.id(),
                name,
                action,
                inPlace.steps().stream().map(Step::sql).toList());
    }

    private static List<Finding> grants(ClickHouse clickHouse, Settings settings, Set<TableId> tables) {
        String state = settings.clickHouse().stateDatabase();
        String rights = "SELECT, INSERT, ALTER TABLE, CREATE DATABASE, CREATE TABLE, DROP TABLE, TRUNCATE, OPTIMIZE";
        Stream<String> onDatabases = Stream.concat(
                        Stream.of(state, state + "_trash"), tables.stream().map(TableId::namespace))
                .distinct()
                .map(database -> "GRANT " + rights + " ON " + quote(database) + ".*");
        Stream<String> onSystem =
                Stream.of("processes", "parts", "mutations").map(table -> "GRANT SELECT ON system." + table);
        Stream<String> onCluster = settings.clickHouse().cluster() == null
                ? Stream.of()
                : Stream.of("GRANT CLUSTER ON *.*", "GRANT REMOTE ON *.*");
        // A table of the Null engine holds a name for a moment, so that materialized views stay attached to it.
        Stream<String> onEngines = Stream.of(
                        (settings.clickHouse().cluster() == null ? "" : "Replicated") + "ReplacingMergeTree", "`Null`")
                .map(engine -> "GRANT TABLE ENGINE ON " + engine);
        return Stream.of(onDatabases, onSystem, onEngines, onCluster)
                .flatMap(grants -> grants)
                .filter(grant -> lacks(clickHouse, grant))
                .map(grant -> error(
                        "ClickHouse's user lacks a grant.",
                        grant + " TO " + quote(settings.clickHouse().user())))
                .toList();
    }

    private static List<Finding> version(ClickHouse clickHouse) {
        String version = clickHouse.value("SELECT version()");
        int[] numbers = Stream.of(version.split("\\D+"))
                .limit(2)
                .mapToInt(Integer::parseInt)
                .toArray();
        return Arrays.compare(numbers, new int[] {OLDEST_YEAR, OLDEST_MONTH}) >= 0
                ? List.of()
                : List.of(error(
                        "ClickHouse " + version + " is older than Lockstep needs.",
                        "Upgrade it to " + OLDEST_YEAR + "." + OLDEST_MONTH + " or later."));
    }

    private static boolean lacks(ClickHouse clickHouse, String grant) {
        try {
            return !clickHouse.value("CHECK " + grant).equals("1");
        } catch (StatementRejected tooOldToSay) {
            return false;
        }
    }

    private static Finding error(String problem, String fix) {
        return new Finding(Finding.Severity.ERROR, problem, fix);
    }
}
