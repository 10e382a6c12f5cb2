/**
 * Reads tables with SELECTs for backfills, refetches and verification: by key range, by key, or whole in one snapshot.
 * Start at {@code MySqlReader}.
 */
package io.lockstep.source.mysql.read;
