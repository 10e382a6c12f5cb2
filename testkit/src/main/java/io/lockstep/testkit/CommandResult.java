package io.lockstep.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** What a finished command left behind. */
public record CommandResult(int status, String out, String err) {
    /** Runs a command to its end. Its streams are files, so that no size of input or output can block it. */
    public static CommandResult of(List<String> command, Path directory, String input) {
        return Unchecked.get(() -> run(command, directory, input));
    }

    /** The output of a command that has to succeed. */
    public String orThrow() {
        if (status != 0) {
            throw new IllegalStateException("a command exited with " + status + ": " + err + out);
        }
        return out;
    }

    private static CommandResult run(List<String> command, Path directory, String input)
            throws IOException, InterruptedException {
        Path in = Files.writeString(Files.createTempFile("lockstep-", ".in"), input);
        Path out = Files.createTempFile("lockstep-", ".out");
        Path err = Files.createTempFile("lockstep-", ".err");
        try (InputStream printed = Files.newInputStream(out);
                InputStream complained = Files.newInputStream(err)) {
            Process process;
            try {
                process = new ProcessBuilder(command)
                        .directory(directory.toFile())
                        .redirectInput(in.toFile())
                        .redirectOutput(out.toFile())
                        .redirectError(err.toFile())
                        .start();
            } finally {
                // They last while they are open, so nothing is left if this JVM is killed meanwhile.
                for (Path file : List.of(in, out, err)) {
                    Files.delete(file);
                }
            }
            try {
                return new CommandResult(process.waitFor(), text(printed), text(complained));
            } finally {
                process.destroyForcibly();
            }
        }
    }

    private static String text(InputStream file) throws IOException {
        return new String(file.readAllBytes(), UTF_8);
    }
}
