/** Ways to run work that know nothing of replication: in groups, in batches, periodically, on request. */
package io.lockstep.engine.task;
