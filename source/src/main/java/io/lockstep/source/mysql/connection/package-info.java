/** JDBC connections to MySQL: session settings, TLS, quoting and errors. Start at {@link MySqlConnections}. */
package io.lockstep.source.mysql.connection;
