package io.lockstep.ddl;

/** A statement is understood, but only the catalog can tell the definition that it leaves. */
final class Undecidable extends RuntimeException {
    private static final long serialVersionUID = 1;

    Undecidable(String why) {
        super(why);
    }
}
