package io.lockstep.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.testcontainers.containers.Container;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.wait.strategy.Wait;
import org.testcontainers.images.builder.Transferable;

/** Runs a server inside an idle container, so that its port and its data outlast a crash. */
final class ContainerHost implements ServerHost {
    private static final String FOLDER = "/tmp/server";
    private static final int PORT = 7000;

    private final String fatalSignal;
    private final GenericContainer<?> container;

    ContainerHost(Software software) {
        fatalSignal = software.fatalSignal();
        container = new GenericContainer<>(software.image());
        container.addExposedPort(PORT);
        container.withCreateContainerCmdModifier(
                create -> create.withUser("nobody").withEntrypoint("sh", "-c"));
        container.setCommandParts(new String[] {"mkdir " + FOLDER + " && echo idle && sleep infinity"});
        container.setWaitStrategy(Wait.forLogMessage("idle\\s*", 1));
        container.start();
    }

    @Override
    public String listenAddress() {
        return "0.0.0.0";
    }

    @Override
    public int listenPort() {
        return PORT;
    }

    @Override
    public String host() {
        return container.getHost();
    }

    @Override
    public int port() {
        return container.getMappedPort(PORT);
    }

    @Override
    public String folder() {
        return FOLDER;
    }

    @Override
    public void write(String name, String text) {
        run(List.of("sh", "-c", "umask 077; cat >\"$0\"", name), text).orThrow();
    }

    @Override
    public CommandResult run(List<String> command, String input) {
        String file = "/tmp/input-" + UUID.randomUUID();
        container.copyFileToContainer(Transferable.of(input.getBytes(UTF_8)), file);
        return shell("\"$@\" <" + file, command);
    }

    @Override
    public void initialise(List<String> command) {
        run(command, "").orThrow();
    }

    @Override
    public void script(String script) {
        shell("set -e; " + script, List.of()).orThrow();
    }

    @Override
    public void launch(List<String> command) {
        shell("touch running; (\"$@\" & echo $! >pid; wait; rm running) >>server.log 2>&1 &", command)
                .orThrow();
    }

    @Override
    public boolean isRunning() {
        return shell("test -e running", List.of()).status() == 0;
    }

    @Override
    public void kill() {
        shell("test -e running && kill -s " + fatalSignal + " $(cat pid)", List.of());
        Await.until("the server has ended", () -> !isRunning());
    }

    @Override
    public String log() {
        return shell("cat server.log", List.of()).out();
    }

    @Override
    public void close() {
        container.stop();
    }

    private CommandResult shell(String script, List<String> arguments) {
        String[] command = Stream.concat(
                        Stream.of("sh", "-c", "cd " + FOLDER + "; " + script, "sh"), arguments.stream())
                .toArray(String[]::new);
        Container.ExecResult result = Unchecked.get(() -> container.execInContainer(UTF_8, command));
        return new CommandResult(result.getExitCode(), result.getStdout(), result.getStderr());
    }
}
