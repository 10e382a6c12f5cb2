package io.lockstep.engine;

import io.lockstep.config.Settings;
import io.lockstep.model.TableId;
import io.lockstep.model.source.Source;
import io.lockstep.store.TableState;
import java.util.List;
import java.util.Optional;

/** Both sides of the tables that one verification compares. Safe from any thread. */
public interface ComparedTables {
    Settings settings();

    /** The tables as the source's own catalog has them now. */
    List<Source.TableSurvey> survey();

    /** The replicated tables of these names, or all. */
    List<TableId> tables(List<String> names);

    /** What to say of a table that is in the survey and not among those. */
    String whyNotReplicated();

    /** Checks the replica table's definition now. Returns what was wrong, and is being corrected. */
    Optional<String> reconcile(TableId id);

    VerifySession.OpenTable open(TableId id);

    /** Returns once the table's replica holds all that the source has committed by now. */
    void catchUp(VerifySession.OpenTable table);

    /** After the source has been read through. It may return early, which only makes more rows suspect. */
    default void catchUpAfterScan(VerifySession.OpenTable table) {
        catchUp(table);
    }

    /** Throws if the table was altered, emptied or replaced since it was opened. */
    void requireUnchanged(VerifySession.OpenTable table);

    /** For the status, if there is one. */
    void recordResult(TableId id, TableState.LastVerification result);

    /** Saves the recorded results. */
    void save();
}
