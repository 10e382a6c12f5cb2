/** Plans how a replica table is created, altered in place or rebuilt. It runs no step. Start at {@link Planner}. */
package io.lockstep.writer.plan;
