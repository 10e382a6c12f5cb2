package io.lockstep.engine.verify;

import io.lockstep.engine.Inspection;
import io.lockstep.engine.Replicator;
import io.lockstep.engine.RowCondition;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Audits a pipeline that runs in this process. Requests take turns, which bounds their memory and their load. */
public final class Verifier implements Auditor {
    private final Replicator replicator;
    private final boolean gentle;
    private volatile @Nullable Verification current;

    /** @param gentle whether to work at a low rate, as suits the background */
    public Verifier(Replicator replicator, boolean gentle) {
        this.replicator = replicator;
        this.gentle = gentle;
    }

    @Override
    public Report verify(Verify request) {
        String where = request.where();
        Verify checked =
                new Verify(request.tables(), where == null ? null : RowCondition.check(where), request.noValues());
        return inTurn(checked, (inspection, verification) -> verification.run());
    }

    @Override
    public Repaired repair(Repair request) {
        return inTurn(
                new Verify(request.tables(), null, true),
                (inspection, verification) -> new Mending(inspection, verification, request).run());
    }

    @Override
    public Progress progress() {
        Verification verification = current;
        return verification == null ? new Progress(0, 0, 0, 0) : verification.progress();
    }

    private synchronized <T> T inTurn(Verify request, BiFunction<Inspection, Verification, T> work) {
        Inspection inspection = replicator.inspect();
        try (Verification verification = new Verification(inspection, request, gentle)) {
            current = verification;
            return work.apply(inspection, verification);
        } finally {
            current = null;
        }
    }
}
