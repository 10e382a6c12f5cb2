package io.lockstep.testkit;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs a server on this machine, on loopback. */
final class NativeHost implements ServerHost {
    private static final String NOBODY = "65534";

    private final Software software;
    private final Path programs;
    private final boolean dropsRoot;
    private final int port = Ports.free();
    private final Scratch folder = new Scratch(LeanServers.parentFolder());
    private @Nullable Child server;

    NativeHost(Software software) {
        this.software = software;
        programs = Cache.install(software).resolve("bin");
        dropsRoot = software.refusesRoot() && System.getProperty("user.name").equals("root");
        handOver();
    }

    @Override
    public String listenAddress() {
        return Ports.LOOPBACK;
    }

    @Override
    public int listenPort() {
        return port;
    }

    @Override
    public String host() {
        return Ports.LOOPBACK;
    }

    @Override
    public int port() {
        return port;
    }

    @Override
    public String folder() {
        return folder.path().toString();
    }

    @Override
    public void write(String name, String text) {
        Unchecked.run(() ->
                Files.setPosixFilePermissions(folder.write(name, text), PosixFilePermissions.fromString("rw-------")));
        handOver();
    }

    @Override
    public CommandResult run(List<String> command, String input) {
        return CommandResult.of(installed(command), folder.path(), input);
    }

    @Override
    public void initialise(List<String> command) {
        String recipe = String.join(" ", command).replace(folder(), "");
        Path template = Cache.entry(software.name() + "-data-" + Integer.toHexString(recipe.hashCode()), target -> {
            run(command, "").orThrow();
            shell("mv", "data", target.toString());
        });
        shell("cp", "-Rp", template.toString(), "data");
        // Each MySQL server must draw an identity of its own.
        shell("rm", "-f", "data/auto.cnf");
        handOver();
    }

    @Override
    public void script(String script) {
        shell("sh", "-ec", script);
    }

    @Override
    public void launch(List<String> command) {
        server = new Child(installed(command), software.fatalSignal(), folder.path(), folder.resolve("server.log"));
    }

    @Override
    public boolean isRunning() {
        return server != null && server.isAlive();
    }

    @Override
    public void kill() {
        if (server != null) {
            server.kill();
        }
    }

    @Override
    public String log() {
        return folder.read("server.log");
    }

    @Override
    public void close() {
        kill();
        folder.close();
    }

    private List<String> installed(List<String> command) {
        List<String> whole = new ArrayList<>();
        if (dropsRoot) {
            whole.addAll(List.of("setpriv", "--reuid=" + NOBODY, "--regid=" + NOBODY, "--clear-groups"));
        }
        whole.add(programs.resolve(command.get(0)).toString());
        whole.addAll(command.subList(1, command.size()));
        return whole;
    }

    private void handOver() {
        if (dropsRoot) {
            shell("chown", "-R", NOBODY, ".");
        }
    }

    private void shell(String... command) {
        CommandResult.of(List.of(command), folder.path(), "").orThrow();
    }
}
