package io.lockstep.engine;

import io.lockstep.engine.status.Status;
import io.lockstep.model.source.Source;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** How an operator steers a pipeline. Calls are safe from any thread; a refused one changes nothing. */
public interface Control {
    /** Does not wait. */
    Status status();

    /** Returns once drained and checkpointed. The pause survives a restart. */
    void pause();

    /** Ends a pause, or tries again after a halt. */
    void resume();

    /** Reconnects and goes on from the checkpoint. */
    void restart();

    /** Goes on from another position; see {@link Source#locate}. A pause stays. */
    void restartFrom(Map<String, String> position, boolean acceptGap);

    /** Passes over the statement that halted the pipeline. */
    void skipDdl();

    /**
     * Copies tables again, all of them if none is named, and completes when that is done. A table is named as
     * {@code namespace.table}, on either side.
     */
    CompletableFuture<Void> resync(List<String> tables, @Nullable String where);
}
