/**
 * Runs a Debezium connector only for its replication connection, and queues the changes that a source decodes from it.
 * Start at {@link io.lockstep.source.debezium.EmbeddedConnector}.
 */
package io.lockstep.source.debezium;
