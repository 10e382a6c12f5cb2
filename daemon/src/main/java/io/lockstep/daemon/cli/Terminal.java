package io.lockstep.daemon.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lockstep.model.Problem;
import java.io.BufferedReader;
import java.io.Console;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.util.Optional;

/** The operator's terminal: whether there is one, and asking for confirmation. */
public final class Terminal {
    private Terminal() {}

    public static Optional<Console> find() {
        return Optional.ofNullable(System.console()).filter(Terminal::interactive);
    }

    /** Throws a refusal that ends in {@code advice} unless the answer is yes. No answer is a no. */
    static void confirm(String question, String advice, PrintWriter out) throws IOException {
        out.print(question + " [y/N] ");
        out.flush();
        String answer = new BufferedReader(new InputStreamReader(System.in, UTF_8)).readLine();
        if (answer == null || !answer.strip().matches("(?i)y|yes")) {
            throw new Problem.Refusal("Nothing was changed. " + advice);
        }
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
