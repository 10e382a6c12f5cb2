/**
 * The two logical clocks that spare the engine from comparing log positions. Start at {@link VersionSequencer},
 * which orders rows; {@link Watermarks} order the pipeline's actions against the source's log.
 */
package io.lockstep.engine.clock;
