package io.lockstep.engine.backfill;

import io.lockstep.store.BackfillRequest;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** How far a backfill has come without a gap, while its ranges finish in any order. Safe from any thread. */
final class BackfillCursor {
    private final Map<Integer, Done> ahead = new HashMap<>();
    private BackfillRequest.Progress progress;
    private int next;

    private record Done(@Nullable List<String> upTo, long rows) {}

    BackfillCursor(BackfillRequest.Progress start) {
        this.progress = start;
    }

    /** Ranges are numbered from 0. The last has no upper bound, so a resumed backfill reads it again. */
    synchronized void done(int range, @Nullable List<String> upTo, long rows) {
        ahead.put(range, new Done(upTo, rows));
        for (Done done = ahead.remove(next); done != null; done = ahead.remove(++next)) {
            if (done.upTo() != null) {
                progress = new BackfillRequest.Progress(
                        progress.sweep(), progress.version(), done.upTo(), progress.rows() + done.rows());
            }
        }
    }

    synchronized BackfillRequest.Progress progress() {
        return progress;
    }
}
