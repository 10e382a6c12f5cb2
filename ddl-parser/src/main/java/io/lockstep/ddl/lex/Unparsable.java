package io.lockstep.ddl.lex;

/** The parser does not understand a statement. */
public final class Unparsable extends RuntimeException {
    public Unparsable(String why) {
        super(why);
    }
}
