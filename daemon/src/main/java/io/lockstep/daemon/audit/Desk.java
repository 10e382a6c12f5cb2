package io.lockstep.daemon.audit;

import io.lockstep.engine.verify.Auditor;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where a command has its work done: by the running daemon, or with none, by this process. */
interface Desk extends Auditor, AutoCloseable {
    void resync(List<String> tables, @Nullable String where);

    @Override
    void close();
}
