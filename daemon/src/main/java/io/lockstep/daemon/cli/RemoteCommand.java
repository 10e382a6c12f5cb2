package io.lockstep.daemon.cli;

import static java.util.Objects.requireNonNull;

import io.lockstep.config.Secret;
import io.lockstep.daemon.service.ConfigOrigin;
import io.lockstep.model.Problem;
import java.io.IOException;
import java.io.PrintWriter;
import java.net.URI;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** A command that talks to a running daemon. */
public abstract class RemoteCommand implements Callable<Integer> {
    private static final URI DEFAULT_URL = URI.create("http://127.0.0.1:7000");

    @Mixin
    private final ConfigOption config = new ConfigOption();

    @Option(
            names = "--url",
            paramLabel = "URL",
            description = "The control port, in place of a configuration. The token is read from LOCKSTEP_CLI_TOKEN.")
    private @Nullable URI url;

    @Spec
    private @Nullable CommandSpec spec;

    /** Returns the exit status. */
    protected abstract int run(ApiClient client, PrintWriter out) throws IOException, InterruptedException;

    @Override
    public final Integer call() throws IOException, InterruptedException {
        return run(client(), requireNonNull(spec).commandLine().getOut());
    }

    /** The daemon's address, if the command line gives it. */
    protected @Nullable URI url() {
        return url;
    }

    /** The configuration, if there is one and no address is given in its place. */
    protected Optional<ConfigOrigin> origin() {
        ConfigOrigin origin = config.origin();
        boolean configured = origin.file() != null
                || origin.environment().containsKey("LOCKSTEP_DATABASE_HOSTNAME")
                || origin.environment().containsKey("database.hostname");
        return configured && url() == null ? Optional.of(origin) : Optional.empty();
    }

    private ApiClient client() {
        URI url = url();
        ConfigOrigin origin = config.origin();
        if (url != null) {
            if (url.getHost() == null || !String.valueOf(url.getScheme()).matches("https?")) {
                throw new Problem.Refusal("--url must look like " + DEFAULT_URL + ", not like " + url + ".");
            }
            return at(url, origin);
        }
        return origin().map(given -> ApiClient.of(given.load())).orElseGet(() -> at(DEFAULT_URL, origin));
    }

    private static ApiClient at(URI url, ConfigOrigin origin) {
        String token = origin.environment().get("LOCKSTEP_CLI_TOKEN");
        return new ApiClient(url, token == null ? null : new Secret(token), null);
    }
}
