/**
 * Keeps the replica's tables in step with the source's. Start at {@link SchemaFollower}, which applies the source's
 * DDL; {@link Reconciler} creates tables and corrects drift.
 */
package io.lockstep.engine.schema;
