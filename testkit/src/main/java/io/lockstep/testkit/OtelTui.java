package io.lockstep.testkit;

import java.nio.file.Path;
import java.util.List;

/** conda-forge's otel-tui, which has the OpenTelemetry Collector's own receiver and shows what it gets on a terminal. */
public final class OtelTui implements AutoCloseable {
    public static final String TOKEN = "collector-secret";

    private static final String INSTALLER = "micromamba create -qy -p \"$0\" -c conda-forge otel-tui=0.7.1";

    /** Gives it a terminal, whose closing ends it. Two tabs lead to the page of logs. */
    private static final String TERMINAL = """
            import fcntl, os, pty, struct, sys, termios
            child, terminal = pty.fork()
            if child == 0:
                fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("HHHH", 60, 300, 0, 0))
                os.execv(sys.argv[1], sys.argv[1:])
            seen = b""
            while b"Traces" not in seen:
                seen += os.read(terminal, 65536)
            os.write(terminal, b"\\t\\t")
            while True:
                os.write(1, os.read(terminal, 65536))
            """;

    private final Scratch folder = new Scratch();
    private final Child process;

    /** Returns before it listens for gRPC on this loopback port. */
    public OtelTui(int port) {
        Path home = Cache.entry("otel-tui-0.7.1", target -> CommandResult.of(
                        List.of("sh", "-ec", INSTALLER, target.toString()), Path.of("."), "")
                .orThrow());
        process = new Child(
                List.of(
                        "env",
                        "TERM=xterm",
                        "AUTH_TOKEN=" + TOKEN,
                        "python3",
                        "-c",
                        TERMINAL,
                        home.resolve("bin/otel-tui").toString(),
                        "--host=" + Ports.LOOPBACK,
                        "--grpc=" + port,
                        "--http=" + Ports.free(),
                        "--disable-internal-metrics"),
                "KILL",
                folder.path(),
                folder.resolve("screen"));
    }

    /** All the text that it has drawn. */
    public String screen() {
        return folder.read("screen").replaceAll("\\x1b(\\[[0-9;?]*[A-Za-z]|\\(B)", "");
    }

    @Override
    public void close() {
        process.kill();
        folder.close();
    }
}
