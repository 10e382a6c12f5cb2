package io.lockstep.model.source;

import io.lockstep.model.Finding;
import io.lockstep.model.Position;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/** A source database, as the engine and the daemon see it. Every method may throw a {@code Problem}. */
public interface Source {
    /** Every grant, setting and table that stands in the way or does harm. Changes nothing. */
    List<Finding> check();

    /** The tables that would be replicated now. Changes nothing. */
    List<TableSurvey> survey();

    /** Reads the tables as they are now, with no stream. It changes nothing, and needs only the right to read them. */
    Reading read();

    /** Which server and database this is now. Changes nothing. */
    SourceIdentity identify();

    /** The {@link SourceIdentity#ids} that a position tells by itself, for a state of format 1. Does not wait. */
    Set<String> idsIn(Position position);

    /** Returns at once. */
    SourceMonitor monitor();

    /** Takes the pipeline's lock, unless another process holds it. */
    Optional<Lease> tryLock();

    /**
     * Starts to follow the log. Throws a refusal for an unsuitable setting or a missing grant. When the log no longer
     * reaches back to the start, it halts or reports a gap, as {@code on.log.gap} says.
     */
    ChangeStream open(StreamStart start);

    /**
     * Checks a position that an operator asks for, and throws a refusal that says why if it is malformed, purged, in
     * the future or inside a transaction.
     *
     * @param request a position's own fields, or a part of them: {@code gtids}, {@code file} and {@code pos}, or
     *     {@code lsn}
     */
    Jump locate(Map<String, String> request, @Nullable Position current);

    /**
     * Removes what Lockstep created on the server, and says what that was.
     *
     * @param sourceState the pipeline's, which may show that something is its own
     */
    List<String> teardown(Map<String, String> sourceState);

    /** A position to go on from; {@code skips} if changes lie between the current one and it. */
    record Jump(Position position, boolean skips) {}

    /**
     * Tables, and their reader. It holds connections until {@code end} has run.
     *
     * @param fractional whether a column's values are text that ends in a fraction, whose trailing zeros mean nothing
     */
    record Reading(
            List<TableSchema> tables, BiPredicate<TableId, String> fractional, TableReader reader, Runnable end) {}

    /** A table's size, and a remark for each thing that makes it costly to follow. */
    record TableSurvey(TableSchema schema, long rows, long bytes, List<String> remarks) {}
}
