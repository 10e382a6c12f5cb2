package io.lockstep.daemon.verify;

import io.lockstep.engine.verify.Verifier;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where a command has its work done: by the running daemon, or with none, by this process. */
interface VerifyBackend extends Verifier, AutoCloseable {
    void resync(List<String> tables, @Nullable String where);

    @Override
    void close();
}
