package io.lockstep.store;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.lockstep.model.TableSchema;
import io.lockstep.writer.table.ReplicaTable;

/**
 * A replica table that the user had added to, as it was when the source dropped it. The next table of its name inherits
 * that.
 */
public record DroppedTable(@JsonProperty("shape") TableSchema schema, ReplicaTable definition) {}
