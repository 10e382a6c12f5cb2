package io.lockstep.store;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.lockstep.model.Position;
import org.jspecify.annotations.Nullable;

/**
 * The saved position: where the next change stream starts.
 *
 * @param jump set while the position is an operator's choice that no stream has started from yet
 */
public record Checkpoint(Position position, @Nullable Jump jump) {
    /** {@code backfillsAll} if changes are skipped, and the operator did not accept the gap. */
    public record Jump(@JsonProperty("owesAll") boolean backfillsAll) {}
}
