package io.lockstep.engine.verify;

import static java.util.stream.Collectors.toMap;

import io.lockstep.config.HistorySettings;
import io.lockstep.engine.ComparedTables;
import io.lockstep.engine.VerifySession;
import io.lockstep.engine.backfill.Throttle;
import io.lockstep.model.Column;
import io.lockstep.model.Problem;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.model.concurrent.Threads;
import io.lockstep.model.source.Source;
import io.lockstep.store.TableState;
import io.lockstep.writer.client.StatementRejected;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One verification of some tables, of their schemas and rows. A table that cannot be compared is never equal. */
final class VerifyRun implements AutoCloseable {
    private static final int ATTEMPTS = 4;
    /** A small table's comparison is mostly waiting for the stream. */
    private static final int TABLES_AT_ONCE = 4;

    private static final long BACKGROUND_ROWS_PER_SECOND = 20_000;

    private final ComparedTables session;
    private final Verifier.VerifyRequest request;
    private final ExecutorService tables;
    private final ExecutorService readers;
    private final TableComparison.Context context;
    private final TableReportBuilder.MemoryBudget budget = new TableReportBuilder.MemoryBudget();
    private final LongAdder tablesDone = new LongAdder();
    private volatile int tableCount;
    private volatile long rowsEstimated;

    /** @param background whether nobody waits for it, so that it reads one range at a time, and slowly */
    VerifyRun(ComparedTables session, Verifier.VerifyRequest request, boolean background) {
        int threads = background ? 1 : session.settings().tuning().copyThreads();
        this.session = session;
        this.request = request;
        this.tables = Executors.newFixedThreadPool(background ? 1 : TABLES_AT_ONCE, Threads.named("verify"));
        this.readers = Executors.newFixedThreadPool(threads, Threads.named("verify-read"));
        this.context = new TableComparison.Context(
                session, request, readers, new Throttle(background ? BACKGROUND_ROWS_PER_SECOND : 0), new LongAdder());
    }

    Report run() {
        HistorySettings history = session.settings().history();
        if (history != null && history.logOnly()) {
            throw new Problem.Refusal("This pipeline writes only its audit table, so it has no replica to compare.");
        }
        List<TableId> ids = session.tables(request.tables());
        Map<TableId, Source.TableSurvey> survey = survey();
        tableCount = ids.size();
        rowsEstimated = 2
                * ids.stream()
                        .map(survey::get)
                        .mapToLong(table -> table == null ? 0 : table.rows())
                        .sum();
        List<Future<TableReportBuilder>> running = ids.stream()
                .map(id -> tables.submit(() -> verify(id, survey.get(id))))
                .toList();
        List<TableReportBuilder> findings =
                new ArrayList<>(running.stream().map(Threads::await).toList());
        if (findings.stream().allMatch(table -> table.table().trouble() == null)) {
            if (request.tables().isEmpty()) {
                findings.addAll(notCaptured(survey, ids));
            }
            session.save();
        }
        return Report.of(findings);
    }

    /** Compares anew, with a table as it is by then, if the table changes or the pipeline restarts meanwhile. */
    TableReportBuilder compare(TableId id, BiConsumer<TableComparison, TableReportBuilder> work) {
        Optional<String> corrected = Optional.empty();
        for (int attempt = 1; ; attempt++) {
            TableReportBuilder findings = new TableReportBuilder(id.toString(), List.of(), budget);
            try {
                corrected = corrected.isPresent() ? corrected : session.reconcile(id);
                VerifySession.OpenTable table = session.open(id);
                findings = new TableReportBuilder(id.toString(), table.schema().key(), budget);
                work.accept(new TableComparison(context, table), findings);
            } catch (Problem | StatementRejected | CancellationException failure) {
                Optional<RuntimeException> obstacle = attempt < ATTEMPTS ? obstacle(failure) : Optional.of(failure);
                if (obstacle.isEmpty()) {
                    continue;
                }
                findings.trouble(reason(obstacle.get()));
            }
            if (corrected.isPresent()) {
                findings.flaw(corrected.get(), true);
            }
            return findings;
        }
    }

    Verifier.Progress progress() {
        long read = context.rowsRead().sum();
        return new Verifier.Progress(tablesDone.sum(), tableCount, read, Math.max(read, rowsEstimated));
    }

    @Override
    public void close() {
        tables.shutdownNow();
        readers.shutdownNow();
    }

    static String reason(RuntimeException failure) {
        return failure instanceof CancellationException
                ? "The pipeline stopped meanwhile."
                : String.valueOf(failure.getMessage());
    }

    private TableReportBuilder verify(TableId id, Source.@Nullable TableSurvey surveyed) {
        TableReportBuilder findings = compare(id, (comparison, found) -> {
            compareSchemas(comparison.table(), surveyed, found);
            comparison.ofAll(found);
        });
        Report.TableReport result = findings.table();
        if (request.where() == null && result.trouble() == null) {
            try {
                session.recordResult(id, summary(result, 0));
            } catch (Problem stopped) {
                findings.trouble(reason(stopped));
            }
        }
        tablesDone.increment();
        return findings;
    }

    /** What the status shows of a table, once so many of its rows are repaired. */
    static TableState.LastVerification summary(Report.TableReport table, long repaired) {
        long flaws = table.shape().stream().filter(flaw -> !flaw.corrected()).count();
        return new TableState.LastVerification(
                System.currentTimeMillis(),
                table.sourceRows(),
                table.differingRows() + flaws - repaired,
                table.undecided());
    }

    /**
     * Lets the stream pass the failure, and gives what keeps another attempt from faring better. A pause closes the
     * connections, so it is the cause to name, and not the read that broke.
     */
    private Optional<RuntimeException> obstacle(RuntimeException failure) {
        if (failure instanceof Problem.Refusal || Thread.currentThread().isInterrupted()) {
            return Optional.of(failure);
        }
        try {
            session.tables(List.of());
            return Optional.empty();
        } catch (Problem stopped) {
            return Optional.of(stopped);
        }
    }

    /** DDL that bypassed the log leaves the pipeline with an older schema than the source's catalog has. */
    private void compareSchemas(
            VerifySession.OpenTable table, Source.@Nullable TableSurvey surveyed, TableReportBuilder findings) {
        TableSchema captured = table.schema();
        if (surveyed != null && drift(surveyed.schema(), captured).isEmpty()) {
            return;
        }
        Source.TableSurvey now = survey().get(captured.id());
        session.catchUp(table);
        List<String> drift = now == null ? List.of("the table") : drift(now.schema(), captured);
        if (!drift.isEmpty()) {
            findings.flaw(String.join(", ", drift) + " changed on the source, and the log did not say so", false);
        }
    }

    private static List<String> drift(TableSchema actual, TableSchema captured) {
        return Stream.concat(actual.names().stream(), captured.names().stream())
                .distinct()
                .filter(name -> !actual.column(name)
                        .map(Column::type)
                        .equals(captured.column(name).map(Column::type)))
                .map(name -> "column " + name)
                .toList();
    }

    /** A table that the source had before a watermark and still has after it, and of which the stream knew nothing. */
    private List<TableReportBuilder> notCaptured(Map<TableId, Source.TableSurvey> before, List<TableId> verified) {
        List<TableId> unknown = new ArrayList<>(before.keySet());
        unknown.removeAll(Set.copyOf(verified));
        if (!unknown.isEmpty()) {
            unknown.removeAll(session.tables(List.of()));
            unknown.retainAll(survey().keySet());
        }
        List<TableReportBuilder> found = new ArrayList<>();
        for (TableId id : unknown) {
            TableReportBuilder findings = new TableReportBuilder(id.toString(), List.of(), budget);
            findings.flaw(session.whyNotReplicated(), false);
            found.add(findings);
        }
        return found;
    }

    private Map<TableId, Source.TableSurvey> survey() {
        return session.survey().stream().collect(toMap(table -> table.schema().id(), table -> table));
    }
}
