/**
 * The replicated tables as a run holds them in memory, with their pending backfills. Start at {@link CapturedTable},
 * and at {@link WriteMode} for how each is written.
 */
package io.lockstep.engine.table;
