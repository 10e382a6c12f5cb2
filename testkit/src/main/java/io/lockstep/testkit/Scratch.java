package io.lockstep.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Files;
import java.nio.file.Path;

/** A temporary folder that is removed when it is closed, or when this JVM ends in any way. */
public final class Scratch implements AutoCloseable {
    static final Path TEMPORARY = Path.of(System.getProperty("java.io.tmpdir"));

    // The shell reads until the pipe from this JVM closes. The second try outlasts a server that was still dying.
    private static final String JANITOR = "trap '' INT TERM HUP; read _; rm -rf \"$0\" || { sleep 3; rm -rf \"$0\"; }";

    private final Path path;
    private final Process janitor;

    public Scratch() {
        this(TEMPORARY);
    }

    Scratch(Path parent) {
        path = Unchecked.get(() -> Files.createTempDirectory(parent, "lockstep-"));
        janitor = Unchecked.get(new ProcessBuilder("sh", "-c", JANITOR, path.toString())::start);
    }

    public Path path() {
        return path;
    }

    public Path resolve(String name) {
        return path.resolve(name);
    }

    public Path write(String name, String text) {
        return Unchecked.get(() -> Files.writeString(resolve(name), text));
    }

    /** The file's text, whatever its bytes; empty if there is no such file. */
    public String read(String name) {
        return Files.exists(resolve(name))
                ? new String(Unchecked.get(() -> Files.readAllBytes(resolve(name))), UTF_8)
                : "";
    }

    @Override
    public void close() {
        Unchecked.run(janitor.getOutputStream()::close);
        janitor.onExit().join();
    }
}
