package io.lockstep.engine.table;

import static java.util.Objects.requireNonNull;

import io.lockstep.model.TableId;
import io.lockstep.writer.insert.TargetTable;
import io.lockstep.writer.table.ReplicaCatalog;
import io.lockstep.writer.table.TableUsage;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/**
 * Finds out whether replica tables are empty, and whether they feed views. It asks about many
 * at once, since a query of ClickHouse's catalog takes time for every table there, however few it names.
 */
public final class UsageLookUp {

    /** A view may be created at any moment, so an answer is only used at about the time that it was given. */
    private static final long LIFE_NANOS = Duration.ofSeconds(1).toNanos();

    private final ReplicaCatalog catalog;
    private final ToLongFunction<TableId> rowsWritten;
    private final LongSupplier clockNanos;
    private final Map<TargetTable, Answer> answers = new HashMap<>();
    private long askedAt;

    /** With what the table had had by then. */
    private record Answer(TableUsage usage, long generation, long rowsWritten) {}

    public UsageLookUp(ReplicaCatalog catalog, ToLongFunction<TableId> rowsWritten, LongSupplier clockNanos) {
        this.clockNanos = clockNanos;
        this.catalog = catalog;
        this.rowsWritten = rowsWritten;
    }

    /**
     * That a table is empty holds only if no chunk was on its way to ClickHouse in this call or an earlier one.
     *
     * @param next the bound tables that are likely to be asked about soon
     */
    public TableUsage of(CapturedTable table, Stream<CapturedTable> next) {
        Answer earlier = answers.get(table.target());
        if (earlier == null
                || earlier.generation() != table.generation()
                || clockNanos.getAsLong() - askedAt > LIFE_NANOS) {
            ask(Stream.concat(Stream.of(table), next).toList());
        }
        Answer answer = requireNonNull(answers.remove(table.target()));
        boolean written = answer.rowsWritten() != rowsWritten.applyAsLong(table.id());
        return written ? new TableUsage(false, answer.usage().feedsViews()) : answer.usage();
    }

    private void ask(List<CapturedTable> tables) {
        answers.clear();
        Map<TableId, TableUsage> found =
                catalog.usage(tables.stream().map(CapturedTable::destination).toList());
        // Not before the query, or a slow one would be repeated for every table.
        askedAt = clockNanos.getAsLong();
        for (CapturedTable table : tables) {
            TableUsage usage = found.getOrDefault(table.destination(), TableUsage.UNKNOWN);
            answers.put(table.target(), new Answer(usage, table.generation(), rowsWritten.applyAsLong(table.id())));
        }
    }
}
