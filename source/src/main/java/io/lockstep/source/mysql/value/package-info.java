/**
 * Column values, which must come out the same from the binlog ({@code BinlogValues}) and from a SELECT
 * ({@code MySqlTextValues}). A new column type needs a case in both, and its binary layout in {@code BinlogField}.
 */
package io.lockstep.source.mysql.value;
