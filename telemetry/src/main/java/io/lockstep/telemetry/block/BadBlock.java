package io.lockstep.telemetry.block;

/** A block that would be refused again however often it is sent. */
public final class BadBlock extends RuntimeException {
    private final boolean tooLarge;

    public BadBlock(String message) {
        this(message, false);
    }

    BadBlock(String message, boolean tooLarge) {
        super(message);
        this.tooLarge = tooLarge;
    }

    public boolean tooLarge() {
        return tooLarge;
    }
}
