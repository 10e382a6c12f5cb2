/** Reads table rows through COPY, for backfills, refetches and verification. Start at {@link PostgresReader}. */
package io.lockstep.source.postgres.read;
