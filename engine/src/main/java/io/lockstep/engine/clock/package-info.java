/** Logical clocks: {@link VersionSequencer} orders rows, and {@link Watermarks} order actions against the log. */
package io.lockstep.engine.clock;
