package io.lockstep.config;

import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;

/**
 * What Lockstep does where the operator has a choice.
 *
 * @param firstCopy false for {@code snapshot.mode: no_data}
 * @param ignoredDdl statements in which one of these is found are skipped
 */
public record Policies(
        OnUnfitValue onUnfitValue,
        OnLogGap onLogGap,
        boolean firstCopy,
        List<Pattern> ignoredDdl,
        Duration trashRetention,
        boolean startPaused,
        boolean ignoreDeletes,
        boolean ignoreDropAndTruncate) {
    public static final Policies DEFAULT =
            new Policies(OnUnfitValue.WIDEN, OnLogGap.COPY, true, List.of(), Duration.ofDays(7), false, false, false);

    /** Whether the replica holds rows that the source no longer has, on purpose. */
    public boolean keepsRows() {
        return ignoreDeletes || ignoreDropAndTruncate;
    }

    /** Whether a backfill of a whole table does all that one of some keys does, which may have to delete their rows. */
    public boolean wholeBackfillSuffices() {
        return ignoreDeletes || !ignoreDropAndTruncate;
    }

    public enum OnUnfitValue {
        WIDEN,
        NEAREST,
        HALT
    }

    public enum OnLogGap {
        COPY,
        HALT
    }
}
