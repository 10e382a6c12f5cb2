package io.lockstep.telemetry.sample;

import java.util.List;
import java.util.Optional;

/** Where one server's samples go. */
sealed interface SampleSink permits StoredSamples, ExportedSamples {
    /**
     * One step of a delivery, which is repeated until it returns.
     *
     * @param bytes the memory that it holds meanwhile
     */
    record Pending(int bytes, Runnable send) {}

    /** The snapshot up to which an earlier process has delivered, if that is known. */
    Optional<StatementSnapshot> restore();

    /** The steps that deliver the interval which ends with this snapshot. */
    List<Pending> prepare(StatementSnapshot snapshot, List<SampleRow> rows);
}
