/**
 * Saves the position together with the tables' state and the journal of schema changes. Start at
 * {@link Checkpointer}.
 */
package io.lockstep.engine.checkpoint;
