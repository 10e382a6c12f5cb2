package io.lockstep.model;

/** A date or timestamp beyond all others. The replica holds it as an end of its column's range. */
public enum Infinity {
    NEGATIVE,
    POSITIVE
}
