/**
 * The change stream: merges the WAL with polls of the catalog, which stand in for the DDL that PostgreSQL does not log.
 * Start at {@link PostgresChangeStream}; rows pass through {@link WalMessageHandler}.
 */
package io.lockstep.source.postgres.stream;
