package io.lockstep.daemon.rig;

import io.lockstep.testkit.Await;
import io.lockstep.testkit.Child;
import io.lockstep.testkit.CommandResult;
import io.lockstep.testkit.Scratch;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The tarball, unpacked outside the checkout, and the processes started from it. */
public final class Installation implements AutoCloseable {
    public static final String VERSION = System.getProperty("lockstep.version");

    private final Scratch folder = new Scratch();
    private final List<Child> children = new ArrayList<>();

    public Installation() {
        Path tarball = Path.of("target/lockstep-" + VERSION + ".tar.gz").toAbsolutePath();
        run(List.of("tar", "-xzf", tarball.toString(), "--strip-components=1")).orThrow();
        run(List.of("bin/share-classes")).orThrow();
    }

    public Path resolve(String name) {
        return folder.resolve(name);
    }

    public List<String> lockstep(String... words) {
        return Stream.concat(Stream.of(resolve("bin/lockstep").toString()), Stream.of(words))
                .toList();
    }

    public CommandResult run(List<String> command) {
        return CommandResult.of(command, folder.path(), "");
    }

    public Child start(List<String> command) {
        Child child = new Child(command, "KILL", folder.path(), resolve(children.size() + ".log"));
        children.add(child);
        return child;
    }

    public Child start(Path config) {
        return start(lockstep("run", "--config", config.toString()));
    }

    public String log(Child child) {
        return folder.read(children.indexOf(child) + ".log");
    }

    public int exitStatus(Child child) {
        return child.awaitExit(Await.PATIENCE)
                .orElseThrow(() -> new AssertionError("it is still running:\n" + log(child)));
    }

    public void killAll() {
        children.forEach(Child::kill);
    }

    @Override
    public void close() {
        killAll();
        folder.close();
    }
}
