package io.lockstep.testkit.scenario;

import static java.util.Objects.requireNonNull;

import io.lockstep.testkit.Child;
import io.lockstep.testkit.CommandResult;
import io.lockstep.testkit.Scratch;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The real process, started by the launcher with its shipped defaults. */
public final class ProcessProduct implements Product, AutoCloseable {
    private static final Duration TIME_TO_STOP = Duration.ofSeconds(30);
    private static final Path HERE = Path.of("").toAbsolutePath();
    private static final String LOG = "daemon.log";

    private final Scratch folder = new Scratch();
    private final List<String> launcher;
    private @Nullable Child daemon;

    /** Works from the project's root. The environment is a list of {@code NAME=value}. */
    public ProcessProduct(List<String> environment) {
        String script = HERE.resolve(System.getProperty("lockstep.command", "scripts/lockstep"))
                .toString();
        // The launcher builds when needed, which must not count against anyone's patience or timing.
        CommandResult.of(List.of(script, "--version"), HERE, "").orThrow();
        launcher = Stream.of(List.of("env"), environment, List.of(script))
                .flatMap(List::stream)
                .toList();
    }

    public Child daemon() {
        return requireNonNull(daemon, "no daemon is running");
    }

    @Override
    public void launch(Path config) {
        launch("run", config);
    }

    /** The same for another command that runs until it is stopped. */
    public void launch(String verb, Path config) {
        daemon = new Child(command(List.of(verb, "--config", config.toString())), "KILL", HERE, folder.resolve(LOG));
    }

    @Override
    public void stop() {
        daemon().signal("TERM");
        if (daemon().awaitExit(TIME_TO_STOP).isEmpty()) {
            throw new AssertionError("the daemon was still running " + TIME_TO_STOP.toSeconds() + " s after SIGTERM");
        }
        daemon = null;
    }

    @Override
    public void kill() {
        if (daemon != null) {
            daemon.kill();
            daemon = null;
        }
    }

    @Override
    public boolean hasDied() {
        return daemon != null && !daemon.isAlive();
    }

    @Override
    public CommandResult run(List<String> arguments) {
        return CommandResult.of(command(arguments), HERE, "");
    }

    @Override
    public String log() {
        return folder.read(LOG);
    }

    @Override
    public void clearLog() {
        folder.write(LOG, "");
    }

    @Override
    public void close() {
        kill();
        folder.close();
    }

    private List<String> command(List<String> arguments) {
        return Stream.concat(launcher.stream(), arguments.stream()).toList();
    }
}
