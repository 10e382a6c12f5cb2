package io.lockstep.ddl.lex;

/** The parser does not understand a statement. */
public final class Unparsable extends RuntimeException {
    private static final long serialVersionUID = 1;

    public Unparsable(String why) {
        super(why);
    }
}
