/**
 * What every JDBC source shares: the connection pool, the pipeline's lock, the error policy and the search for the
 * primary. Start at {@link io.lockstep.source.common.ConnectionPool}, which a new source extends.
 */
package io.lockstep.source.common;
