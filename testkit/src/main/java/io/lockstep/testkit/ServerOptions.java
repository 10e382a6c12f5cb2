package io.lockstep.testkit;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How to start a server: {@code ServerOptions.DEFAULT.version("8.0").withTls().with("--gtid-mode=OFF")}.
 *
 * @param version null for the default, which the system properties lockstep.mysql and lockstep.postgres can set
 * @param arguments further command-line arguments; the last mention of a setting wins
 */
public record ServerOptions(@Nullable String version, boolean tls, List<String> arguments) {
    public static final ServerOptions DEFAULT = new ServerOptions(null, false, List.of());

    public ServerOptions version(String wanted) {
        return new ServerOptions(wanted, tls, arguments);
    }

    /** Also accepts TLS, with a certificate for localhost and 127.0.0.1: see {@link TestServer#certificate}. */
    public ServerOptions withTls() {
        return new ServerOptions(version, true, arguments);
    }

    public ServerOptions with(String... more) {
        return new ServerOptions(
                version, tls, Stream.concat(arguments.stream(), Stream.of(more)).toList());
    }

    String versionOr(String property, String fallback) {
        return version != null ? version : System.getProperty(property, fallback);
    }
}
