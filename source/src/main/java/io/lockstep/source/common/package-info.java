/** What every source shares: the pool, the lock and the error policy. Start at {@link ConnectionPool}. */
package io.lockstep.source.common;
