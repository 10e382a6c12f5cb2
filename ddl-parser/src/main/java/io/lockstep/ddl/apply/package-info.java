/**
 * Applies a parsed statement to the table definitions as MySQL would, and works out what it did to existing rows.
 * Start at {@link SchemaEdit}.
 */
package io.lockstep.ddl.apply;
