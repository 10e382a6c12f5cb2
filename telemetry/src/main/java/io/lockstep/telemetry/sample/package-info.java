/** A source's totals by statement, turned into differences per interval. Start at {@code StatementSampler}. */
package io.lockstep.telemetry.sample;
