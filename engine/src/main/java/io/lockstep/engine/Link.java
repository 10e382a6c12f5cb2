package io.lockstep.engine;

import io.lockstep.model.ForeignKey;

/** A foreign key through which a parent's changes reach {@code child} unlogged. */
record Link(Table child, ForeignKey key) {
    /** Whether the affected children can be looked up in the replica. */
    boolean traceable() {
        return key.exact() && !child.shape().keyless();
    }
}
