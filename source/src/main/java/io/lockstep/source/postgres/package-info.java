/** The PostgreSQL source. Start at {@link PostgresSource}. */
package io.lockstep.source.postgres;
