/** Reads Debezium's records. Nothing here talks to a server. Start at {@code Envelope}. */
package io.lockstep.connect.sink.envelope;
