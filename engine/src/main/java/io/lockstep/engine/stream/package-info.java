/** Turns row changes into replica rows, and refetches what the log leaves out. Start at {@link TableWriter}. */
package io.lockstep.engine.stream;
