/**
 * What a server reports over SQL: its variables, catalog, binlog files, GTIDs and replication role. Start at
 * {@code MySqlInstance}.
 */
package io.lockstep.source.mysql.server;
