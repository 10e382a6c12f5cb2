package io.lockstep.testkit;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.testcontainers.DockerClientFactory;

/** Where one server's programs run: this machine or a container. Commands run in the server's own folder. */
sealed interface ServerHost extends AutoCloseable permits NativeHost, ContainerHost {
    static ServerHost of(Software software) {
        boolean dockerIsSetUp = System.getenv("DOCKER_HOST") != null || Files.exists(Path.of("/var/run/docker.sock"));
        boolean nativeIsAsked = System.getenv("LOCKSTEP_NATIVE") != null;
        return !nativeIsAsked && dockerIsSetUp && DockerClientFactory.instance().isDockerAvailable()
                ? new ContainerHost(software)
                : new NativeHost(software);
    }

    /** Where the server must listen, as it sees itself. */
    String listenAddress();

    int listenPort();

    /** Where clients reach it. */
    String host();

    int port();

    String folder();

    /** Writes a file that only the server's user can read. */
    void write(String name, String text);

    CommandResult run(List<String> command, String input);

    /** Runs the command that creates the folder {@code data}, or reuses what the same command made before. */
    void initialise(List<String> command);

    /** Runs a shell script that has to succeed. */
    void script(String script);

    void launch(List<String> command);

    boolean isRunning();

    void kill();

    String log();

    @Override
    void close();
}
