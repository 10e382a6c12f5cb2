/** Reads tables with SELECTs for backfills, refetches and verification. Start at {@link MySqlReader}. */
package io.lockstep.source.mysql.read;
