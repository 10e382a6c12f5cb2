package io.lockstep.daemon.verify;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.lockstep.daemon.cli.TextTable;
import io.lockstep.daemon.http.Json;
import io.lockstep.engine.verify.RepairPlan;
import io.lockstep.engine.verify.Report;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** Formats a whole verification report as Markdown. Users' names and values are escaped, so they stay text. */
final class ReportMarkdown {
    private static final Pattern MARKUP =
            Pattern.compile("[\\\\`*\\[\\]<>|&~#$@:!]|(?<=www)\\.|(?<!\\p{Alnum})_|_(?!\\p{Alnum})");

    private final List<String> lines = new ArrayList<>();

    private ReportMarkdown() {}

    static String of(Report report) {
        ReportMarkdown page = new ReportMarkdown();
        page.paragraph("# Verification at " + report.at());
        page.paragraph(ReportText.conclusion(report));
        page.table(
                ReportText.HEADINGS,
                report.tables().stream().map(ReportText::cells).toList());
        ReportText.unequal(report).forEach(page::details);
        if (!report.plan().tables().isEmpty()) {
            page.paragraph("## Repair plan");
            page.paragraph("`lockstep repair --plan plan.json` reads these rows from the source again.");
            page.table(
                    List.of("Table", "Rows", "How"),
                    report.plan().tables().stream().map(ReportMarkdown::step).toList());
        }
        return String.join("\n", page.lines);
    }

    private static List<String> step(RepairPlan.TablePlan table) {
        return List.of(
                table.name(), TextTable.count(table.differences()), table.unlisted() > 0 ? "whole table" : "by key");
    }

    private void details(Report.TableReport table) {
        paragraph("## " + text(table.name()));
        ReportText.notes(table).forEach(note -> paragraph("Note: " + text(note)));
        List<List<String>> rows = new ArrayList<>();
        for (Report.Sample sample : table.samples()) {
            List<Report.Cell> cells =
                    sample.columns().isEmpty() ? List.of(new Report.Cell("", null, null)) : sample.columns();
            cells.forEach(cell -> rows.add(List.of(
                    Json.word(sample.kind()),
                    ReportText.key(sample),
                    cell.name(),
                    requireNonNullElse(cell.source(), ""),
                    requireNonNullElse(cell.target(), ""))));
        }
        if (!rows.isEmpty()) {
            long sampled =
                    table.samples().stream().mapToLong(Report.Sample::rows).sum();
            paragraph(
                    TextTable.count(sampled) + " of " + TextTable.count(table.differingRows(), "differing row") + ":");
            table(List.of("Kind", "Key", "Column", "Source", "Target"), rows);
        }
    }

    private void paragraph(String markdown) {
        lines.add(markdown + "\n");
    }

    private void table(List<String> headings, List<List<String>> rows) {
        lines.add(row(headings));
        lines.add("|" + "---|".repeat(headings.size()));
        rows.forEach(cells -> lines.add(row(cells)));
        lines.add("");
    }

    private static String row(List<String> cells) {
        return cells.stream().map(ReportMarkdown::text).collect(joining(" | ", "| ", " |"));
    }

    private static String text(String plain) {
        return MARKUP.matcher(TextTable.plain(plain)).replaceAll("\\\\$0");
    }
}
