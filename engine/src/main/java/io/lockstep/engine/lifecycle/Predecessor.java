package io.lockstep.engine.lifecycle;

import io.lockstep.model.Position;
import io.lockstep.model.source.StreamStart;
import java.util.List;
import java.util.Optional;

/** Another replicator whose work this one may continue. It is asked only while Lockstep has no position of its own. */
@FunctionalInterface
public interface Predecessor {
    Predecessor NONE = Optional::empty;

    Optional<Handover> handover();

    /**
     * Where it stopped.
     *
     * @param history the DDL that made the tables as they stood at {@code position}, or nothing
     * @param copied whether the tables that it left hold all rows up to {@code position}
     */
    record Handover(Position position, List<StreamStart.LoggedDdl> history, boolean copied) {}
}
