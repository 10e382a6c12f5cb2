/** Copies rows from the source while the stream flows on. Start at {@link BackfillScheduler}. */
package io.lockstep.engine.backfill;
