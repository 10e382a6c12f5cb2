/** A sink for the topics of stock Debezium. Start at {@code LockstepSinkTask}, and then {@code SinkRun}. */
package io.lockstep.connect.sink;
