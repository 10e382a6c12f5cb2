package io.lockstep.testkit;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.TimeUnit;

/** A process that cannot outlive this JVM, even when the JVM is killed. */
public final class Child {
    // A watcher waits for the pipe from this JVM to close; the shell itself becomes the command, and keeps its pid.
    private static final String TETHER =
            "exec 3<&0; (trap '' TERM HUP; read _ <&3; kill -s \"$0\" $$ 2>/dev/null) & exec \"$@\" </dev/null 3<&-";

    private final Process process;

    /** Starts the command, appending its output to the log. {@code fatalSignal} is the one that ends it at once. */
    public Child(List<String> command, String fatalSignal, Path directory, Path log) {
        List<String> tethered = new ArrayList<>(List.of("sh", "-c", TETHER, fatalSignal));
        tethered.addAll(command);
        process = Unchecked.get(new ProcessBuilder(tethered)
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()))::start);
    }

    public long pid() {
        return process.pid();
    }

    public boolean isAlive() {
        return process.isAlive();
    }

    public void signal(String name) {
        if (isAlive()) {
            CommandResult.of(List.of("sh", "-c", "kill -s " + name + " " + pid()), Path.of("."), "");
        }
    }

    /** The exit status, unless the process is still running when patience ends. */
    public OptionalInt awaitExit(Duration patience) {
        boolean ended = Unchecked.get(() -> process.waitFor(patience.toMillis(), TimeUnit.MILLISECONDS));
        return ended ? OptionalInt.of(process.exitValue()) : OptionalInt.empty();
    }

    public void kill() {
        Unchecked.run(process.getOutputStream()::close);
        process.onExit().join();
    }
}
