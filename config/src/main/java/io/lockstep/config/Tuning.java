package io.lockstep.config;

/**
 * Batch sizes, thread counts and rate limits.
 *
 * @param bufferBytes encoded rows that may be waiting or on their way, over all tables
 * @param copyRowsPerSecond shared by all backfills and verification; 0 is unlimited
 */
public record Tuning(
        int chunkRows, int chunkBytes, long bufferBytes, int insertThreads, int copyThreads, long copyRowsPerSecond) {
    public static Tuning forCores(int cores) {
        return new Tuning(500_000, 32 << 20, 96L << 20, Math.max(4, cores), Math.min(8, Math.max(2, cores)), 0);
    }
}
