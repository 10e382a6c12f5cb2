/** What a server reports over SQL: variables, catalog, binlog files and role. Start at {@link MySqlInstance}. */
package io.lockstep.source.mysql.server;
