/** The replicated tables as a run holds them, with their pending backfills. Start at {@link CapturedTable}. */
package io.lockstep.engine.table;
