package io.lockstep.engine.verify;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** Gathers one table's part of a report. */
public final class TableReportBuilder {
    private static final int SAMPLES_PER_KIND = 10;
    /** A backfill of more keys than this copies the whole table anyway. */
    private static final int MAX_ACTIONS = 20_000;

    private static final long REPORT_BYTES = 16 << 20;
    private static final int OVERHEAD_BYTES = 100;

    private final String name;
    private final List<String> key;
    private final MemoryBudget budget;
    private final Map<Report.Kind, Long> counts = new EnumMap<>(Report.Kind.class);
    private final List<Report.Flaw> flaws = new ArrayList<>();
    private final List<Report.Sample> samples = new ArrayList<>();
    private final List<RepairPlan.Action> actions = new ArrayList<>();
    private final LongAdder sourceRows = new LongAdder();
    private final LongAdder targetRows = new LongAdder();
    private long unlisted;
    private long undecided;
    private @Nullable String trouble;

    /** The memory that all of a report's samples and actions share. */
    public static final class MemoryBudget {
        private final AtomicLong left = new AtomicLong(REPORT_BYTES);

        boolean take(Object item) {
            return left.addAndGet(-OVERHEAD_BYTES - item.toString().length()) >= 0;
        }
    }

    public TableReportBuilder(String name, List<String> key, MemoryBudget budget) {
        this.name = name;
        this.key = key;
        this.budget = budget;
        for (Report.Kind kind : Report.Kind.values()) {
            counts.put(kind, 0L);
        }
    }

    /** From any thread. */
    public void read(long fromSource, long fromTarget) {
        sourceRows.add(fromSource);
        targetRows.add(fromTarget);
    }

    /** Counts a difference. {@code planKey} is null where the row has no key that a plan can hold. */
    public void differs(Report.Sample sample, @Nullable List<String> planKey) {
        counts.merge(sample.kind(), sample.rows(), Long::sum);
        long shown = samples.stream().filter(one -> one.kind() == sample.kind()).count();
        if (shown < SAMPLES_PER_KIND && budget.take(sample)) {
            samples.add(sample);
        }
        if (planKey != null && actions.size() < MAX_ACTIONS && budget.take(planKey)) {
            actions.add(new RepairPlan.Action(sample.kind(), planKey));
        } else {
            unlisted += sample.rows();
        }
    }

    public void flaw(String text, boolean corrected) {
        flaws.add(new Report.Flaw(text, corrected));
    }

    void undecided(long rows) {
        undecided += rows;
    }

    void trouble(String reason) {
        trouble = reason;
    }

    Report.TableReport table() {
        Report.Verdict verdict = Report.Verdict.EQUAL;
        if (plan().differences() > 0 || !flaws.isEmpty()) {
            verdict = Report.Verdict.DIFFERS;
        } else if (undecided > 0 || trouble != null) {
            verdict = Report.Verdict.UNDECIDED;
        }
        return new Report.TableReport(
                name, verdict, sourceRows.sum(), targetRows.sum(), counts, undecided, flaws, trouble, samples);
    }

    RepairPlan.TablePlan plan() {
        return new RepairPlan.TablePlan(name, key, actions, unlisted);
    }
}
