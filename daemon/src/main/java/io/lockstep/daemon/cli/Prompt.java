package io.lockstep.daemon.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintWriter;

/** Asks the operator before something that is hard to undo. */
public final class Prompt {
    private Prompt() {}

    /** No answer is a no. */
    public static boolean agrees(String question, PrintWriter out) throws IOException {
        out.print(question + " [y/N] ");
        out.flush();
        String answer = new BufferedReader(new InputStreamReader(System.in, UTF_8)).readLine();
        return answer != null && answer.strip().matches("(?i)y|yes");
    }
}
