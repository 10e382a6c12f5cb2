/** The validated configuration, as records that the other modules read. Start at {@link Settings}. */
package io.lockstep.config;
