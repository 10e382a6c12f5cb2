package io.lockstep.daemon.cli;

import java.io.Console;
import java.util.Optional;

/** The terminal that a person watches, if there is one. */
public final class Terminal {
    private Terminal() {}

    public static Optional<Console> find() {
        return Optional.ofNullable(System.console()).filter(Terminal::interactive);
    }

    /** From Java 22 on, a redirected process has a console too. */
    private static boolean interactive(Console console) {
        try {
            return Boolean.TRUE.equals(Console.class.getMethod("isTerminal").invoke(console));
        } catch (ReflectiveOperationException olderJava) {
            return true;
        }
    }
}
