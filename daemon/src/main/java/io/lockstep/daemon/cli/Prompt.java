package io.lockstep.daemon.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lockstep.model.Problem;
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

    /** Throws a refusal unless it was confirmed beforehand, or is now. */
    static void require(boolean confirmed, String question, PrintWriter out) throws IOException {
        if (!confirmed && !agrees(question, out)) {
            throw new Problem.Refusal("Nothing was changed. Answer yes, or pass --yes.");
        }
    }
}
