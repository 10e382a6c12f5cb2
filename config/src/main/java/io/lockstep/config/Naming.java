package io.lockstep.config;

import io.lockstep.model.TableId;

/** Gives a source table's name in ClickHouse. */
@FunctionalInterface
public interface Naming {
    TableId replicaOf(TableId source);
}
