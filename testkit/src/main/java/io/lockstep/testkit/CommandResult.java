package io.lockstep.testkit;

import java.nio.file.Path;
import java.util.List;

/** What a finished command left behind. */
public record CommandResult(int status, String out, String err) {
    /** Runs a command to its end. Its streams are files, so that no size of input or output can block it. */
    public static CommandResult of(List<String> command, Path directory, String input) {
        try (Scratch streams = new Scratch()) {
            Process process = Unchecked.get(new ProcessBuilder(command)
                    .directory(directory.toFile())
                    .redirectInput(streams.write("in", input).toFile())
                    .redirectOutput(streams.resolve("out").toFile())
                    .redirectError(streams.resolve("err").toFile())::start);
            try {
                int status = Unchecked.get(process::waitFor);
                return new CommandResult(status, streams.read("out"), streams.read("err"));
            } finally {
                process.destroyForcibly();
            }
        }
    }

    /** The output of a command that has to succeed. */
    public String orThrow() {
        if (status != 0) {
            throw new IllegalStateException("a command exited with " + status + ": " + err + out);
        }
        return out;
    }
}
