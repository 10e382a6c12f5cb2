/** Runs a Debezium connector only for its replication connection. Start at {@link EmbeddedConnector}. */
package io.lockstep.source.debezium;
