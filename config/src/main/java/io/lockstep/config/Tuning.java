package io.lockstep.config;

/**
 * Batch sizes, thread counts and rate limits.
 *
 * @param bufferBytes encoded rows that may be waiting or on their way, over all tables
 * @param rowBytes the largest row that is replicated, as the source sends it
 * @param parallelStream whether the stream is decoded and encoded on all cores, which costs a little more CPU time
 * @param copyRowsPerSecond shared by all backfills and verification; 0 is unlimited
 */
public record Tuning(
        int chunkRows,
        int chunkBytes,
        long bufferBytes,
        int rowBytes,
        int insertThreads,
        int copyThreads,
        boolean parallelStream,
        long copyRowsPerSecond) {
    /** The stream, a read and an insert may each hold a row several times over, beside the buffer. */
    private static final int HEAP_PER_ROW = 12;

    public static Tuning forCores(int cores) {
        int rowBytes = (int) Math.min(1 << 30, Runtime.getRuntime().maxMemory() / HEAP_PER_ROW);
        return new Tuning(
                500_000,
                32 << 20,
                96L << 20,
                rowBytes,
                Math.max(4, cores),
                Math.min(8, Math.max(2, cores)),
                cores >= 4,
                0);
    }
}
