package io.lockstep.ddl.schema;

/** A statement is understood, but only the catalog can tell the definition that it leaves. */
public final class Undecidable extends RuntimeException {
    public Undecidable(String why) {
        super(why);
    }
}
