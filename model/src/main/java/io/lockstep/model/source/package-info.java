/** The interfaces that a source implements, and all that the engine knows of one. Start at {@code Source}. */
package io.lockstep.model.source;
