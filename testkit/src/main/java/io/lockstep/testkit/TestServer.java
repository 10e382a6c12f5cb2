package io.lockstep.testkit;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A real, throwaway database server. It ends with this JVM at the latest. */
public abstract sealed class TestServer implements AutoCloseable permits SourceServer, ClickHouseServer, MongoServer {
    public static final String USER = "repl";
    public static final String PASSWORD = "repl-secret";

    final ServerHost serverHost;
    final ServerOptions options;
    private final @Nullable Certificate certificate;

    TestServer(Software software, ServerOptions options) {
        this.options = options;
        serverHost = ServerHost.of(software);
        certificate = options.tls() ? new Certificate() : null;
        if (certificate != null) {
            serverHost.write("certificate.pem", certificate.certificateText());
            serverHost.write("key.pem", certificate.keyText());
        }
    }

    /** Runs SQL with every privilege and returns what it prints, tab-separated, without the last line end. */
    public abstract String sql(String text);

    /** Removes everything that a test may have left. */
    public abstract void reset();

    abstract List<String> command();

    abstract void ping();

    public final String host() {
        return serverHost.host();
    }

    /** Stays the same across {@link #restart}. */
    public final int port() {
        return serverHost.port();
    }

    public final String user() {
        return USER;
    }

    public final String password() {
        return PASSWORD;
    }

    public final Certificate certificate() {
        return requireNonNull(certificate, "the server was started without TLS");
    }

    public final String log() {
        return serverHost.log();
    }

    /** Crashes the server. Its data stays. */
    public final void kill() {
        serverHost.kill();
    }

    /** Crashes the server if it is running, then starts it on the same data and waits until it answers. */
    public final void restart() {
        kill();
        serverHost.launch(
                Stream.concat(command().stream(), options.arguments().stream()).toList());
        Await.untilAsserted(Duration.ofMinutes(3), () -> {
            if (!serverHost.isRunning()) {
                throw new Await.Hopeless("the server did not start:\n" + log());
            }
            ping();
        });
    }

    /** Crashes the server, keeps a copy of its disk under this name, and starts it again. */
    public final void backUp(String name) {
        kill();
        serverHost.script("rm -rf backup-%1$s; cp -Rp data backup-%1$s".formatted(name));
        restart();
    }

    /** Crashes the server, and starts it on the disk that {@link #backUp} kept, logs and slots included. */
    public final void restore(String name) {
        putBack(name);
        restart();
    }

    final void putBack(String name) {
        kill();
        serverHost.script("rm -rf data; cp -Rp backup-" + name + " data");
    }

    @Override
    public void close() {
        serverHost.close();
        if (certificate != null) {
            certificate.close();
        }
    }
}
