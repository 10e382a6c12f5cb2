/** Applies a parsed statement to table definitions and their rows as MySQL would. Start at {@link SchemaEdit}. */
package io.lockstep.ddl.apply;
