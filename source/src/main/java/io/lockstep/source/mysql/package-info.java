/**
 * The MySQL source. Start at {@code MySqlSource}. Each subpackage uses only those after it:
 * stream, read, schema, binlog, value, server, connection.
 */
package io.lockstep.source.mysql;
