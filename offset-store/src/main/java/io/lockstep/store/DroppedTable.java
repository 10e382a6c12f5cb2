package io.lockstep.store;

import io.lockstep.model.TableShape;
import io.lockstep.writer.ReplicaTable;

/**
 * A replica table that the user had added to, as it was when the source dropped it. The next table of its name inherits
 * that.
 */
public record DroppedTable(TableShape shape, ReplicaTable definition) {}
