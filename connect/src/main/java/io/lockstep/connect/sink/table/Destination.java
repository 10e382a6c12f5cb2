package io.lockstep.connect.sink.table;

import io.lockstep.connect.sink.envelope.CapturedName;
import io.lockstep.connect.sink.envelope.DebeziumConnector;
import io.lockstep.connect.sink.envelope.RowShape;

/**
 * All that decides where a record's row goes, and in which form.
 *
 * @param table its present name
 */
public record Destination(DebeziumConnector connector, CapturedName table, String topic, RowShape shape) {}
