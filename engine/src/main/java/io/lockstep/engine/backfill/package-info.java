/**
 * Copies rows from the source while the stream flows on: first copies, resyncs and repairs. Start at
 * {@link BackfillScheduler}.
 */
package io.lockstep.engine.backfill;
