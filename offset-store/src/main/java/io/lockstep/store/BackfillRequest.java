package io.lockstep.store;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A pending backfill: rows of a table that must be read from the source, for the first time or again. */
public record BackfillRequest(
        String reason, Scope scope, @Nullable Progress progress) {
    public sealed interface Scope {}

    public record Whole() implements Scope {}

    /** The rows that meet an operator's SQL condition, on either side. */
    public record Where(String condition) implements Scope {}

    /** The rows that hold one of these values in these columns, on either side. */
    public record Matching(List<String> columns, List<List<@Nullable String>> values) implements Scope {}

    /**
     * A backfill that has begun: it writes at {@code version}, and has copied every key up to {@code cursor}.
     *
     * @param sweep rows of the scope that are still below this version at the end are gone from the source
     * @param cursor null until the first range is done
     */
    public record Progress(
            long sweep, long version, @Nullable List<String> cursor, long rows) {}

    public BackfillRequest at(@Nullable Progress newProgress) {
        return new BackfillRequest(reason, scope, newProgress);
    }
}
