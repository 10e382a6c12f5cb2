/**
 * The ClickHouse side of Lockstep. Rows flow through {@code insert}, and schema changes through {@code plan}. The
 * packages use each other in the order rows, insert, plan, table, client, type, sql.
 */
package io.lockstep.writer;
