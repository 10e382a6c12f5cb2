package io.lockstep.engine.table;

import io.lockstep.model.ForeignKey;

/** A foreign key through which a parent's changes reach {@code child} without appearing in the log. */
public record CascadeEdge(CapturedTable child, ForeignKey key) {
    /** Whether the affected children can be looked up in the replica. */
    public boolean traceable() {
        return key.exact() && child.mode().copiesInParts();
    }
}
