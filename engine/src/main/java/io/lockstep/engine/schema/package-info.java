/** Applies the source's DDL to the replica, and corrects drift. Start at {@link SchemaFollower}. */
package io.lockstep.engine.schema;
