/** Saves the position together with the tables' state and the journal. Start at {@link Checkpointer}. */
package io.lockstep.engine.checkpoint;
