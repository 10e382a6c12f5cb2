package io.lockstep.connect.sink.state;

import io.lockstep.connect.sink.envelope.CapturedName;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where a change belongs after all that has happened to its table since.
 *
 * @param table null if its rows have been truncated or dropped
 * @param columnChanges those that came after it, in order
 * @param lowest the least version that puts it after the events before it
 * @param highest the greatest that puts it before the others
 */
public record Route(@Nullable CapturedName table, List<TableEvent> columnChanges, long lowest, long highest) {}
