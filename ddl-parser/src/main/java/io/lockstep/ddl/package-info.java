/** Turns the statements in a MySQL binlog into schema changes, with no I/O. Start at {@link DdlTranslator}. */
package io.lockstep.ddl;
