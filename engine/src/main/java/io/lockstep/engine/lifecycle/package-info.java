/**
 * What surrounds a run: becoming the pipeline's only writer, finding where to start, and retrying after a failure.
 * Start at {@link LeaderElection}.
 */
package io.lockstep.engine.lifecycle;
