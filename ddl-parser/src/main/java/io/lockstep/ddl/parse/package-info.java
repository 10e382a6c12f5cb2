/**
 * A recursive-descent parser of the DDL that can change a table. Start at {@link StatementParser}. Expressions are
 * skipped, not parsed; a clause, type or column attribute that is not known makes the statement unparsable.
 */
package io.lockstep.ddl.parse;
