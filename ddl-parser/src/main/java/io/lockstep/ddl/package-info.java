/**
 * Turns the statements in a MySQL binlog into schema changes, with no I/O. Start at {@link DdlTranslator}. A statement
 * goes through {@code lex}, {@code parse} and {@code apply}; {@code schema} holds the table definitions.
 */
package io.lockstep.ddl;
