/** What surrounds a run: leadership, where to start, and retries. Start at {@link LeaderElection}. */
package io.lockstep.engine.lifecycle;
