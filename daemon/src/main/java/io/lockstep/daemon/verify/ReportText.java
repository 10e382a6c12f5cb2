package io.lockstep.daemon.verify;

import static java.util.stream.Collectors.joining;

import io.lockstep.daemon.cli.TextTable;
import io.lockstep.daemon.http.Json;
import io.lockstep.engine.verify.Report;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Stream;

/** Formats a summary of a verification report for a terminal. */
final class ReportText {
    static final List<String> HEADINGS =
            List.of("Table", "Result", "Rows", "Missing", "Extra", "Changed", "Hidden", "Undecided");

    private static final int MAX_TABLES = 30;
    private static final int MAX_SAMPLES = 5;

    private ReportText() {}

    static String of(Report report) {
        List<Report.TableReport> unequal = unequal(report);
        List<Report.TableReport> shown = report.tables().size() <= MAX_TABLES
                ? report.tables()
                : unequal.subList(0, Math.min(MAX_TABLES, unequal.size()));
        List<String> lines = new ArrayList<>();
        if (!shown.isEmpty()) {
            TextTable summary = new TextTable()
                    .row(HEADINGS.stream()
                            .map(heading -> heading.toUpperCase(Locale.ROOT))
                            .toArray(String[]::new));
            shown.forEach(table -> summary.row(cells(table).toArray(String[]::new)));
            lines.add(summary + "\n");
        }
        for (Report.TableReport table : shown) {
            Stream.concat(
                            notes(table),
                            table.samples().stream().limit(MAX_SAMPLES).map(ReportText::sample))
                    .forEach(text -> lines.add(TextTable.plain(table.name() + ": " + text)));
        }
        lines.add(conclusion(report));
        return String.join("\n", lines);
    }

    static List<Report.TableReport> unequal(Report report) {
        return report.tables().stream()
                .filter(table -> table.verdict() != Report.Verdict.EQUAL)
                .toList();
    }

    /** In the order of {@link #HEADINGS}. */
    static List<String> cells(Report.TableReport table) {
        List<String> cells = new ArrayList<>(List.of(table.name(), Json.word(table.verdict())));
        cells.add(TextTable.count(table.sourceRows()));
        for (Report.Kind kind : Report.Kind.values()) {
            cells.add(TextTable.count(table.counts().getOrDefault(kind, 0L)));
        }
        cells.add(TextTable.count(table.undecided()));
        return cells;
    }

    static Stream<String> notes(Report.TableReport table) {
        return Stream.concat(
                table.shape().stream().map(flaw -> flaw.text() + (flaw.corrected() ? "; it is corrected now." : ".")),
                Stream.ofNullable(table.trouble()));
    }

    static String conclusion(Report report) {
        List<Report.TableReport> all = report.tables();
        long rows = all.stream().mapToLong(Report.TableReport::sourceRows).sum();
        long differing =
                all.stream().mapToLong(Report.TableReport::differingRows).sum();
        String tables = TextTable.count(all.size(), "table");
        long affected = all.stream()
                .filter(table -> table.verdict() == report.verdict())
                .count();
        return switch (report.verdict()) {
            case EQUAL -> "Equal: " + TextTable.count(rows, "row") + " in " + tables + ".";
            case UNDECIDED -> "Could not tell for " + TextTable.count(affected) + " of " + tables + ".";
            case DIFFERS ->
                "Not equal: " + TextTable.count(affected) + " of " + tables + ", in "
                        + (differing == 0 ? "schema" : TextTable.count(differing, "row")) + ".";
        };
    }

    static String key(Report.Sample sample) {
        return sample.key().isEmpty()
                ? TextTable.count(sample.rows(), "row")
                : sample.key().entrySet().stream()
                        .map(part -> part.getKey() + " = " + part.getValue())
                        .collect(joining(", "));
    }

    private static String sample(Report.Sample sample) {
        String cells = sample.columns().stream()
                .limit(MAX_SAMPLES)
                .map(cell -> cell(cell, sample.kind()))
                .collect(joining("; "));
        return Json.word(sample.kind()) + " (" + key(sample) + ")" + (cells.isEmpty() ? "" : ": " + cells)
                + (sample.columns().size() > MAX_SAMPLES ? "; …" : "");
    }

    private static String cell(Report.Cell cell, Report.Kind kind) {
        List<String> values =
                Stream.of(cell.source(), cell.target()).filter(Objects::nonNull).toList();
        if (kind != Report.Kind.VALUE_MISMATCH && !values.isEmpty()) {
            return cell.name() + " = " + values.get(0);
        }
        return values.size() < 2
                ? cell.name()
                : cell.name() + " is " + cell.source() + " in the source and " + cell.target() + " in the target";
    }
}
