/**
 * Cuts MySQL text into tokens and reads literals. It knows no statement. Start at {@link Lexer}; the parsers read its
 * tokens through {@link TokenCursor}.
 */
package io.lockstep.ddl.lex;
