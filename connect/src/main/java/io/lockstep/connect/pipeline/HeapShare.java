package io.lockstep.connect.pipeline;

import java.util.Map;

/**
 * The memory limits of a pipeline that has no heap of its own. A connector's pipelines share half of a worker's, since
 * all of them may move to one worker.
 */
final class HeapShare {
    private static final long MEBIBYTE = 1 << 20;

    private HeapShare() {}

    /** In the proportions of the daemon's own heap, down to sizes at which a pipeline still works well. */
    static Map<String, String> limits(long heap, int pipelines) {
        long share = heap / 2 / pipelines / MEBIBYTE;
        return Map.of(
                "buffer.max.bytes", Math.min(96, Math.max(16, share / 3)) + "MiB",
                "row.max.bytes", Math.min(1024, Math.max(4, share / 12)) + "MiB");
    }
}
