/**
 * Decides how a replica table is created, altered in place or rebuilt. It returns steps, and runs none.
 * Start at {@link Planner}.
 */
package io.lockstep.writer.plan;
