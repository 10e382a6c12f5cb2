package io.lockstep.config;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The settings of scheduled verification.
 *
 * @param interval from one round to the next; null for none
 * @param repair whether the differences that a round finds are repaired
 */
public record VerifySettings(@Nullable Duration interval, boolean repair) {}
