/**
 * The validated configuration, as records that the other modules read. Start at {@link Settings}, which is one
 * pipeline's part of a {@link Config}.
 */
package io.lockstep.config;
