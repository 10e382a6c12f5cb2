package io.lockstep.writer;

import io.lockstep.config.Settings;
import io.lockstep.model.Finding;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.client.ClickHouseErrors;
import io.lockstep.writer.client.Shards;
import io.lockstep.writer.client.StatementRejected;
import io.lockstep.writer.client.Step;
import io.lockstep.writer.plan.Adoption;
import io.lockstep.writer.plan.ConfiguredKeys;
import io.lockstep.writer.plan.Plan;
import io.lockstep.writer.plan.Planner;
import io.lockstep.writer.table.ClickHouseDdl;
import io.lockstep.writer.table.MergedTable;
import io.lockstep.writer.table.ReplicaCatalog;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.table.ShapingComment;
import io.lockstep.writer.table.TableOwnership;
import io.lockstep.writer.type.ClickHouseDialect;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Checks ClickHouse and previews what a start would do, without changing anything. A failure to log in is thrown. */
public record ClickHousePreflight(List<Finding> findings, List<TablePreview> tables) {
    /** The first long-term release with the analyzer on, and with formatRow and deleted rows as Lockstep uses them. */
    private static final int[] OLDEST_VERSION = {24, 3};

    /**
     * What a start would do to one table.
     *
     * @param action created, adopted, corrected or rebuilt, and why
     * @param statements the CREATE or ALTER statements for it
     */
    public record TablePreview(TableId source, TableId replica, String action, List<String> statements) {}

    /**
     * Runs the check for these source tables.
     *
     * @param moves by source table, the present name of each replica that a start would move
     * @param keepsMasked whether a table is kept as it is if only its masks are new to Lockstep, as in a takeover
     */
    public static ClickHousePreflight run(
            Settings settings, List<TableSchema> schemas, Map<TableId, TableId> moves, boolean keepsMasked) {
        List<Finding> findings = new ArrayList<>();
        List<TablePreview> tables = new ArrayList<>();
        try (ClickHouse clickHouse = new ClickHouse(settings.clickHouse())) {
            ClickHouseDialect dialect = clickHouse.dialect(settings.layout());
            Map<TableId, TableSchema> named = new LinkedHashMap<>();
            for (TableSchema schema : schemas) {
                TableId name = settings.naming().replicaOf(schema.id());
                TableSchema other = named.putIfAbsent(name, schema);
                if (other != null) {
                    String problem = other.id() + " and " + schema.id() + " would both be " + name + " in ClickHouse.";
                    findings.add(Finding.error(problem, "Exclude or rename one of them."));
                }
            }
            Optional<Finding> grants = new ClickHouseGrants(
                            settings, schemas.stream().map(TableSchema::id).toList())
                    .missing(clickHouse);
            grants.ifPresent(findings::add);
            Consumer<Problem> report = problem -> {
                if (grants.isEmpty() || !ClickHouseErrors.isDenied(problem)) {
                    findings.add(Finding.error(String.valueOf(problem.getMessage()), "Do that before the start."));
                }
            };
            try {
                clickHouse.shards().ifPresent(Shards::all);
            } catch (Problem.Refusal unusable) {
                report.accept(unusable);
                return new ClickHousePreflight(findings, tables);
            }
            String version = clickHouse.value("SELECT version()");
            IntStream numbers = Stream.of(version.split("\\D+")).limit(2).mapToInt(Integer::parseInt);
            if (Arrays.compare(numbers.toArray(), OLDEST_VERSION) < 0) {
                String fix = "Upgrade it to " + OLDEST_VERSION[0] + "." + OLDEST_VERSION[1] + " or later.";
                findings.add(Finding.error("ClickHouse " + version + " is older than Lockstep needs.", fix));
            }
            ClickHouseDdl ddl = new ClickHouseDdl(settings.layout().cluster());
            settings.shaping()
                    .mergedTables()
                    .forEach(name -> findings.addAll(new MergedTable(clickHouse, ddl, name).starvedViews()));
            ReplicaCatalog catalog = new ReplicaCatalog(clickHouse);
            TableOwnership ownership = new TableOwnership(settings);
            Map<TableId, Supplier<ReplicaTable>> existing =
                    catalog.find(Stream.concat(named.keySet().stream(), moves.values().stream())
                            .distinct()
                            .toList());
            named.forEach((name, schema) -> {
                try {
                    TableId present = moves.getOrDefault(schema.id(), moves.containsValue(name) ? null : name);
                    Optional<ReplicaTable> table =
                            Optional.ofNullable(present).map(existing::get).map(Supplier::get);
                    table.ifPresent(ownership::refuseIfForeign);
                    tables.add(preview(catalog, dialect, schema, name, table.orElse(null), keepsMasked));
                } catch (Problem.Halt | Problem.Refusal halt) {
                    report.accept(halt);
                }
            });
        } catch (Problem.Outage outage) {
            throw ClickHouse.answered(outage)
                    ? outage
                    : new Problem.Outage(
                            outage.getMessage()
                                    + ". Check that clickhouse.server.url leads to its HTTP port, usually 8123 or 8443.",
                            outage);
        } catch (StatementRejected rejected) {
            findings.add(Finding.error(
                    String.valueOf(rejected.getMessage()), "Check the overrides and the user's profile."));
        }
        return new ClickHousePreflight(findings, tables);
    }

    private static TablePreview preview(
            ReplicaCatalog catalog,
            ClickHouseDialect dialect,
            TableSchema schema,
            TableId name,
            @Nullable ReplicaTable table,
            boolean keepsMasked) {
        Planner planner = new Planner(dialect);
        ClickHouseDdl ddl = new ClickHouseDdl(dialect.layout().cluster());
        Plan plan = table == null ? null : new Adoption(planner, catalog).plan(schema, table, null, version -> {});
        if (table != null && plan instanceof Plan.InPlace) {
            plan = new ConfiguredKeys(catalog.clickHouse(), dialect)
                    .plan(schema, table)
                    .map(Plan.class::cast)
                    .orElse(plan);
        }
        if (table != null && (!keepsMasked || schema.shaping().filtered())) {
            Optional<String> change = schema.shaping().changeFrom(ShapingComment.read(table, schema), schema.names());
            plan = change.<Plan>map(reason -> planner.rebuild(schema, table, reason))
                    .orElse(plan);
        }
        if (plan instanceof Plan.InPlace inPlace) {
            String reasons = String.join("; ", inPlace.backfillReasons());
            List<String> statements = inPlace.steps().stream().map(Step::sql).toList();
            return new TablePreview(
                    schema.id(), name, reasons.isEmpty() ? "adopted" : "corrected: " + reasons, statements);
        }
        Plan.Rebuild rebuild = (Plan.Rebuild) plan;
        Step create = ddl.create(rebuild == null ? planner.design(name, schema) : rebuild.design());
        String action = rebuild == null ? "created" : "rebuilt: " + rebuild.reason();
        return new TablePreview(schema.id(), name, action, List.of(create.sql()));
    }
}
