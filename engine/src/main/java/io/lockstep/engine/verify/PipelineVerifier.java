package io.lockstep.engine.verify;

import io.lockstep.engine.Replicator;
import io.lockstep.engine.VerifySession;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Verifies a pipeline that runs in this process. Requests run one at a time, which bounds memory and load. */
public final class PipelineVerifier implements Verifier {
    private final Replicator replicator;
    private final boolean background;
    private volatile @Nullable VerifyRun current;

    /** @param background whether nobody waits for the result, so that it works at a low rate */
    public PipelineVerifier(Replicator replicator, boolean background) {
        this.replicator = replicator;
        this.background = background;
    }

    @Override
    public Report verify(VerifyRequest request) {
        return inTurn(request.checked(), (session, verification) -> verification.run());
    }

    @Override
    public RepairResult repair(RepairRequest request) {
        return inTurn(
                new VerifyRequest(request.tables(), null, true),
                (session, verification) -> new RepairRun(session, verification, request).run());
    }

    @Override
    public Progress progress() {
        VerifyRun verification = current;
        return verification == null ? new Progress(0, 0, 0, 0) : verification.progress();
    }

    private synchronized <T> T inTurn(VerifyRequest request, BiFunction<VerifySession, VerifyRun, T> work) {
        VerifySession session = replicator.verifySession();
        try (VerifyRun verification = new VerifyRun(session, request, background)) {
            current = verification;
            return work.apply(session, verification);
        } finally {
            current = null;
        }
    }
}
