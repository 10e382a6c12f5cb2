package io.lockstep.engine.verify;

import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a verification found. Its counts are exact, and its samples are bounded. These names are public, as JSON. */
public record Report(String at, Verdict verdict, List<TableReport> tables, RepairPlan plan) {
    /** From best to worst. */
    public enum Verdict {
        EQUAL,
        UNDECIDED,
        DIFFERS
    }

    public enum Kind {
        MISSING_IN_TARGET,
        EXTRA_IN_TARGET,
        VALUE_MISMATCH,
        /** A tombstone hides a row that the source has. */
        DELETE_MISMATCH
    }

    /**
     * The verdict on one table.
     *
     * @param undecided rows that kept changing while they were compared
     * @param shape the differences in schema
     * @param trouble why the comparison was not finished
     */
    public record TableReport(
            String name,
            Verdict verdict,
            long sourceRows,
            long targetRows,
            Map<Kind, Long> counts,
            long undecided,
            List<Flaw> shape,
            @Nullable String trouble,
            List<Sample> samples) {
        public long differingRows() {
            return counts.values().stream().mapToLong(Long::longValue).sum();
        }
    }

    /** A difference in schema. {@code corrected} if Lockstep fixed it when it was noticed. */
    public record Flaw(String text, boolean corrected) {}

    /** Without a key, {@code rows} counts identical rows and {@code columns} says what they hold. */
    public record Sample(Kind kind, Map<String, String> key, long rows, List<Cell> columns) {}

    /** A column that differs. Values are abridged SQL literals, and null where they are not shown. */
    public record Cell(
            String name, @Nullable String source, @Nullable String target) {}

    public static Report of(List<TableReportBuilder> findings) {
        List<TableReport> tables = findings.stream()
                .map(TableReportBuilder::table)
                .sorted(Comparator.comparing(TableReport::name))
                .toList();
        return new Report(
                Instant.now().toString(),
                tables.stream()
                        .map(TableReport::verdict)
                        .max(Verdict::compareTo)
                        .orElse(Verdict.EQUAL),
                tables,
                new RepairPlan(findings.stream()
                        .map(TableReportBuilder::plan)
                        .filter(table -> table.differences() > 0)
                        .toList()));
    }
}
