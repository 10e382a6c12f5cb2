/**
 * JDBC connections to MySQL: session settings, TLS, streamed results, quoting, and what each error means.
 * Start at {@link io.lockstep.source.mysql.connection.MySqlConnections}.
 */
package io.lockstep.source.mysql.connection;
