package io.lockstep.daemon.service;

import io.lockstep.engine.verify.Verifier;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where verify, repair and resync are carried out: in this process, or in a daemon that is reached over HTTP. */
public interface VerifyBackend extends AutoCloseable {
    Verifier verifier();

    /** Returns when the backfills have ended. No name means all tables. */
    void resync(List<String> tables, @Nullable String where);

    @Override
    void close();
}
