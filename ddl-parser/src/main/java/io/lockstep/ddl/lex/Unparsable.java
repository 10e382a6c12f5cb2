package io.lockstep.ddl.lex;

import java.util.List;

/** A statement is not understood. */
public final class Unparsable extends RuntimeException {
    private static final long serialVersionUID = 1;

    public Unparsable(String why) {
        super(why);
    }

    /** @param near where understanding ends; nothing for the end of the statement */
    public Unparsable(List<Lexeme> near) {
        super(near.isEmpty() ? "it ends too early" : "it is not understood near " + Lexeme.sql(near));
    }
}
