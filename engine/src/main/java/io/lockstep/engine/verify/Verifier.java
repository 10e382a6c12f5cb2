package io.lockstep.engine.verify;

import io.lockstep.engine.backfill.RowCondition;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Verifies and repairs the replica while replication runs. Calls wait for their result. A table is named
 * as {@code namespace.table}, on either side, and no name means all tables.
 */
public interface Verifier {
    Report verify(VerifyRequest request);

    RepairResult repair(RepairRequest request);

    /** Of the verification that an operator is waiting for. Does not wait. */
    Progress progress();

    /** Its {@code where} is an SQL condition that both sides understand. */
    record VerifyRequest(List<String> tables, @Nullable String where, boolean noValues) {
        public VerifyRequest {
            tables = named(tables);
        }

        /** Throws a refusal if the condition is more than one. */
        VerifyRequest checked() {
            return new VerifyRequest(tables, where == null ? null : RowCondition.check(where), noValues);
        }

        boolean showsValues() {
            return !noValues;
        }
    }

    /**
     * A request to repair differences.
     *
     * @param plan what to repair; without one, the tables are verified first
     * @param maxActions how many differences to repair at most
     */
    record RepairRequest(
            List<String> tables,
            @Nullable RepairPlan plan,
            @Nullable Long maxActions,
            boolean dryRun) {
        public RepairRequest {
            tables = named(tables);
        }
    }

    /** Lists only the tables that had differences or could not be compared. */
    record RepairResult(List<TableRepair> tables) {
        /**
         * What a repair did to one table. These names are public, as JSON.
         *
         * @param mended differences that are gone now, or in a dry run would be
         * @param copied whether that takes a copy of the whole table
         * @param left differences that the bound left undone
         * @param unmendable why other differences remain
         * @param trouble why the table could not be compared or repaired
         */
        public record TableRepair(
                String name,
                long mended,
                boolean copied,
                long left,
                long undecided,
                List<String> unmendable,
                @Nullable String trouble) {}
    }

    /** The rows of both sides count. All are zero while there is none. */
    record Progress(long tablesDone, long tables, long rowsRead, long rowsEstimated) {}

    /** A request's JSON may leave the names out. */
    private static List<String> named(@Nullable List<String> tables) {
        if (tables != null && tables.stream().anyMatch(Objects::isNull)) {
            throw new IllegalArgumentException("A table's name cannot be null.");
        }
        return tables == null ? List.of() : List.copyOf(tables);
    }
}
