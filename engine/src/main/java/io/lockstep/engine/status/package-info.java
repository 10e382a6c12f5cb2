/**
 * What the pipeline tells the operator. Start at {@link StatusTracker}, which keeps the {@link Status} and writes
 * the same events to the log.
 */
package io.lockstep.engine.status;
