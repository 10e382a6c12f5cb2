package io.lockstep.model;

/** Something that a preflight check found, with the statement or step that fixes it. */
public record Finding(Severity severity, String problem, String fix) {
    public enum Severity {
        WARNING,
        ERROR
    }

    @Override
    public String toString() {
        return problem + " Fix: " + fix;
    }
}
