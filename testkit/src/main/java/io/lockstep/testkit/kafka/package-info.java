/** A real Kafka broker, and Kafka Connect workers in distributed mode. Start at {@code ConnectCluster}. */
package io.lockstep.testkit.kafka;
