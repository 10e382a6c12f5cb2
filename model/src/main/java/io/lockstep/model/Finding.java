package io.lockstep.model;

/** Something that a preflight check found, with the statement or step that fixes it. */
public record Finding(Severity severity, String problem, String fix) {
    public enum Severity {
        WARNING,
        ERROR
    }

    public static Finding error(String problem, String fix) {
        return new Finding(Severity.ERROR, problem, fix);
    }

    public static Finding warning(String problem, String fix) {
        return new Finding(Severity.WARNING, problem, fix);
    }

    @Override
    public String toString() {
        return problem + " Fix: " + fix;
    }
}
