/**
 * JDBC connections to PostgreSQL: session settings, TLS, quoting, and what each error means.
 * Start at {@link io.lockstep.source.postgres.connection.PostgresConnections}.
 */
package io.lockstep.source.postgres.connection;
