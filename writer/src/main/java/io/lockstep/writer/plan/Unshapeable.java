package io.lockstep.writer.plan;

import io.lockstep.model.Problem;
import io.lockstep.model.TableId;

/** The cause of a refusal to apply a new filter or mask, which would either leak or lose rows that exist nowhere else. */
public final class Unshapeable extends RuntimeException {
    private Unshapeable() {}

    static Problem.Refusal refusal(TableId replica, String why) {
        return new Problem.Refusal(
                "The new filter or mask cannot be applied to the rows that " + replica + " keeps, since " + why
                        + ". Rename that table in ClickHouse to save them, or drop it, and the source's rows are copied again.",
                new Unshapeable());
    }
}
