package io.lockstep.config;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Verification in the background.
 *
 * @param interval from one round to the next; null for none
 * @param repair whether the differences that a round finds are mended
 */
public record VerifySettings(@Nullable Duration interval, boolean repair) {}
