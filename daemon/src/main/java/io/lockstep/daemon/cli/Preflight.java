package io.lockstep.daemon.cli;

import static java.util.stream.Collectors.toMap;

import io.lockstep.config.Config;
import io.lockstep.config.Settings;
import io.lockstep.config.Takeover;
import io.lockstep.config.filter.Selector;
import io.lockstep.config.filter.TableFilter;
import io.lockstep.daemon.altinity.OffsetImporter;
import io.lockstep.daemon.service.PipelineService;
import io.lockstep.daemon.service.SourceFactory;
import io.lockstep.model.Finding;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.model.source.Source;
import io.lockstep.model.source.Source.TableSurvey;
import io.lockstep.writer.ClickHousePreflight;
import io.lockstep.writer.ClickHousePreflight.TablePreview;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Checks both servers for one configuration, and prints the tables and each finding. It changes nothing. */
public final class Preflight {
    private final Config config;
    private final boolean showDdl;
    private final PrintWriter out;
    private final List<Finding> findings = new ArrayList<>();
    private final List<String> failures = new ArrayList<>();

    public Preflight(Config config, boolean showDdl, PrintWriter out) {
        this.config = config;
        this.showDdl = showDdl;
        this.out = out;
    }

    /** Whether the pipeline is ready to run. Throws a refusal if a server cannot be used at all. */
    public boolean run() {
        Settings settings = config.settings();
        SavedPipeline saved = SavedPipeline.read(settings);
        List<TableSurvey> tables = attempt(() -> checkSource(saved)).orElse(List.of());
        List<TableSchema> schemas = tables.stream().map(TableSurvey::schema).toList();
        Map<TableId, TableId> moves = saved.moves(schemas, findings::add);
        boolean takesOver = config.takeover() != null && saved.tables().isEmpty();
        attempt(() -> ClickHousePreflight.run(settings, schemas, moves, takesOver))
                .ifPresent(replica -> {
                    findings.addAll(replica.findings());
                    printTables(tables, replica.tables(), saved, moves);
                });
        Takeover takeover = config.takeover();
        if (takeover != null && failures.isEmpty()) {
            attempt(() -> previewTakeover(takeover, settings)).ifPresent(findings::addAll);
        }
        report(config.warnings(), findings, failures, out);
        long errors = findings.stream()
                .filter(finding -> finding.severity() == Finding.Severity.ERROR)
                .count();
        out.println(errors == 0 ? "Ready to run." : "Not ready: fix " + TextTable.count(errors, "error") + " first.");
        return errors == 0;
    }

    private List<Finding> previewTakeover(Takeover takeover, Settings settings) {
        if (PipelineService.hasCheckpoint(settings)) {
            return List.of();
        }
        OffsetImporter.ImportPreview preview =
                new OffsetImporter(takeover, settings.source().kind()).preview();
        out.println(TextTable.plain(preview.summary()));
        return preview.findings();
    }

    private List<TableSurvey> checkSource(SavedPipeline saved) {
        Settings settings = config.settings();
        Source source = SourceFactory.of(settings, saved.sourceState());
        findings.addAll(source.check());
        List<TableSurvey> tables = source.survey();
        if (tables.isEmpty()) {
            findings.add(Finding.warning(
                    "No table on " + settings.source() + " would be replicated now.",
                    "Check the include and exclude lists, and what the user may read."));
        }
        Stream.concat(config.unmatched(columns(tables)).stream(), unmatchedExclusions(settings).stream())
                .forEach(unmatched -> findings.add(Finding.warning(
                        unmatched,
                        "Unless it is meant for a table or column that is yet to come, correct it. A full name is "
                                + (settings.source().database().isEmpty() ? "database" : "schema")
                                + ".table or that with .column.")));
        return tables;
    }

    private static List<String> unmatchedExclusions(Settings settings) {
        TableFilter filter = settings.filter();
        if (Selector.exclusions(filter).findAny().isEmpty()) {
            return List.of();
        }
        try {
            return Selector.unmatched(
                    Selector.exclusions(filter),
                    columns(SourceFactory.of(settings.withFilter(filter.withoutExclusions()))
                            .survey()));
        } catch (Problem.Refusal | Problem.Halt unreadable) {
            // A table is often excluded just because it cannot be read.
            return List.of();
        }
    }

    private static Map<TableId, List<String>> columns(List<TableSurvey> tables) {
        return tables.stream().map(TableSurvey::schema).collect(toMap(TableSchema::id, TableSchema::names));
    }

    /** Collects a failure and goes on, so that one unusable server does not hide what is wrong with the other. */
    private <T> Optional<T> attempt(Supplier<T> check) {
        try {
            return Optional.of(check.get());
        } catch (Problem problem) {
            failures.add(String.valueOf(problem.getMessage()));
            return Optional.empty();
        }
    }

    private void printTables(
            List<TableSurvey> tables, List<TablePreview> previews, SavedPipeline saved, Map<TableId, TableId> moves) {
        if (tables.isEmpty()) {
            return;
        }
        Map<TableId, TablePreview> bySource =
                previews.stream().collect(toMap(TablePreview::source, preview -> preview));
        TextTable text = new TextTable().row("TABLE", "ROWS", "SIZE", "REPLICA", "WOULD BE");
        for (TableSurvey table : tables) {
            TablePreview preview = bySource.get(table.schema().id());
            text.row(
                    table.schema().id().toString(),
                    TextTable.count(table.rows()),
                    TextTable.bytes(table.bytes()),
                    preview == null ? "" : preview.replica().toString(),
                    preview == null
                            ? "refused: see below"
                            : saved.action(
                                    table.schema(),
                                    preview,
                                    moves.get(table.schema().id())));
        }
        long rows = tables.stream().mapToLong(TableSurvey::rows).sum();
        long bytes = tables.stream().mapToLong(TableSurvey::bytes).sum();
        out.printf(
                "%s%n%s, about %s and %s by the source's statistics.%n%n",
                text, TextTable.count(tables.size(), "table"), TextTable.count(rows, "row"), TextTable.bytes(bytes));
        if (showDdl) {
            previews.forEach(preview -> preview.statements().forEach(sql -> out.printf("%s;%n%n", sql)));
        }
        for (TableSurvey table : tables) {
            table.remarks()
                    .forEach(remark -> out.println(
                            TextTable.plain("COSTLY   " + table.schema().id() + ": " + remark)));
        }
    }

    /** Prints the warnings and findings, and then throws a refusal if there are failures. */
    static void report(List<String> warnings, List<Finding> findings, List<String> failures, PrintWriter out) {
        warnings.forEach(warning -> out.println("WARNING  " + TextTable.plain(warning)));
        findings.forEach(finding -> out.printf(
                "%-7s  %s%n         Fix: %s%n",
                finding.severity(), TextTable.plain(finding.problem()), TextTable.plain(finding.fix())));
        if (!failures.isEmpty()) {
            throw new Problem.Refusal(String.join("\n", failures));
        }
    }
}
