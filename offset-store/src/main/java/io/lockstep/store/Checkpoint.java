package io.lockstep.store;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.lockstep.model.Position;
import org.jspecify.annotations.Nullable;

/**
 * Where the next feed starts.
 *
 * @param jump set while the position is an operator's choice that no feed has started from yet
 */
public record Checkpoint(Position position, @Nullable Jump jump) {
    /** {@code owesAll} if changes are skipped, and the operator did not accept the gap. */
    public record Jump(@JsonProperty("owesAll") boolean backfillsAll) {}
}
