/**
 * Ways to run work that know nothing of replication: in a group, periodically, in batches, or on another thread.
 * Start at {@link TaskGroup}.
 */
package io.lockstep.engine.task;
