package io.lockstep.daemon.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lockstep.model.Problem;
import java.io.ByteArrayOutputStream;
import java.io.Console;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.Optional;

/** The operator's terminal: whether there is one, and asking questions. */
public final class Terminal {
    private static final int LONGEST_ANSWER = 4_096;

    private Terminal() {}

    public static Optional<Console> find() {
        return Optional.ofNullable(System.console()).filter(Terminal::interactive);
    }

    /** Throws a refusal that ends in {@code advice} unless the answer is yes. */
    static void confirm(String question, String advice, PrintWriter out) {
        if (!agrees(question, out)) {
            throw new Problem.Refusal("Nothing was changed. " + advice);
        }
    }

    /** No answer is a no. */
    static boolean agrees(String question, PrintWriter out) {
        return ask(question + " [y/N] ", out).orElse("").matches("(?i)y|yes");
    }

    /** Empty at the end of the input. Reads no further than one line, since the next is the next question's. */
    public static Optional<String> ask(String question, PrintWriter out) {
        out.print(question);
        out.flush();
        ByteArrayOutputStream line = new ByteArrayOutputStream();
        try {
            int next = System.in.read();
            if (next < 0) {
                out.println();
                return Optional.empty();
            }
            for (; next >= 0 && next != '\n' && line.size() < LONGEST_ANSWER; next = System.in.read()) {
                line.write(next);
            }
        } catch (IOException e) {
            throw new Problem.Refusal("Cannot read an answer: " + e.getMessage(), e);
        }
        return Optional.of(line.toString(UTF_8).strip());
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
