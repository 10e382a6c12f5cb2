/** What the sink's tasks share through ClickHouse. Start at {@code SinkState}. */
package io.lockstep.connect.sink.state;
