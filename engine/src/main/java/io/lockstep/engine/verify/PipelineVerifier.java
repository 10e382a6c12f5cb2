package io.lockstep.engine.verify;

import io.lockstep.engine.Replicator;
import io.lockstep.engine.VerifySession;
import io.lockstep.engine.backfill.RowCondition;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Audits a pipeline that runs in this process. Requests take turns, which bounds their memory and their load. */
public final class PipelineVerifier implements Verifier {
    private final Replicator replicator;
    private final boolean gentle;
    private volatile @Nullable VerifyRun current;

    /** @param gentle whether to work at a low rate, as suits the background */
    public PipelineVerifier(Replicator replicator, boolean gentle) {
        this.replicator = replicator;
        this.gentle = gentle;
    }

    @Override
    public Report verify(VerifyRequest request) {
        String where = request.where();
        VerifyRequest checked = new VerifyRequest(
                request.tables(), where == null ? null : RowCondition.check(where), request.noValues());
        return inTurn(checked, (inspection, verification) -> verification.run());
    }

    @Override
    public RepairResult repair(RepairRequest request) {
        return inTurn(
                new VerifyRequest(request.tables(), null, true),
                (inspection, verification) -> new RepairRun(inspection, verification, request).run());
    }

    @Override
    public Progress progress() {
        VerifyRun verification = current;
        return verification == null ? new Progress(0, 0, 0, 0) : verification.progress();
    }

    private synchronized <T> T inTurn(VerifyRequest request, BiFunction<VerifySession, VerifyRun, T> work) {
        VerifySession inspection = replicator.verifySession();
        try (VerifyRun verification = new VerifyRun(inspection, request, gentle)) {
            current = verification;
            return work.apply(inspection, verification);
        } finally {
            current = null;
        }
    }
}
