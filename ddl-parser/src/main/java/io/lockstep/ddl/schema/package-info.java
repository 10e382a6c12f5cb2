/**
 * Table definitions as MySQL has them. Start at {@link MySqlTable}. The schema history stores that record and its parts
 * as JSON, so the names of their components must not change.
 */
package io.lockstep.ddl.schema;
