/** What the pipeline tells the operator, in the status and in the log. Start at {@link StatusTracker}. */
package io.lockstep.engine.status;
