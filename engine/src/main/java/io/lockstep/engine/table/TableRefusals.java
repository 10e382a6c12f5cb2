package io.lockstep.engine.table;

import io.lockstep.model.Problem;
import io.lockstep.writer.client.ClickHouseErrors;
import io.lockstep.writer.client.StatementRejected;
import io.lockstep.writer.insert.ChunkWriter;
import io.lockstep.writer.plan.UnseenRows;
import java.time.Duration;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;

/**
 * Gives up the chunks that ClickHouse will not take for a reason of their table's own. Any other failure ends the run.
 *
 * @param impatient whether an outage of the table is not waited for at all. It is asked on another thread.
 */
public record TableRefusals(BooleanSupplier impatient, BiConsumer<RuntimeException, UnseenRows> onRefused)
        implements ChunkWriter.Refusals {
    @Override
    public boolean givesUp(Problem.Outage outage, Duration waited) {
        return ClickHouseErrors.concernsOneTable(outage)
                && (impatient.getAsBoolean() || waited.compareTo(RepeatedOutages.PATIENCE) > 0);
    }

    @Override
    public void refused(RuntimeException failure, long lowest, long highest) {
        boolean own = failure instanceof Problem.Outage outage
                ? ClickHouseErrors.concernsOneTable(outage)
                : failure instanceof StatementRejected || failure instanceof Problem.Refusal;
        if (!own) {
            throw failure;
        }
        onRefused.accept(failure, new UnseenRows(lowest, highest));
    }
}
