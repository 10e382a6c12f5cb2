/** Cuts MySQL text into tokens and reads literals. It knows no statement. Start at {@link Lexer}. */
package io.lockstep.ddl.lex;
