/** JDBC connections to PostgreSQL: settings, TLS, quoting and errors. Start at {@link PostgresConnections}. */
package io.lockstep.source.postgres.connection;
