package io.lockstep.daemon.cli;

import io.lockstep.daemon.api.ApiRoutes;
import io.lockstep.daemon.api.StatusReport;
import io.lockstep.model.Problem;
import io.lockstep.model.concurrent.Threads;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "wait",
        description =
                "Returns once all that the source has committed by now is visible, in tables and consistent views.",
        footer = "  lockstep wait -c lockstep.yml --timeout 5m && dbt run")
public final class WaitCommand extends RemoteCommand {
    private static final Pattern DURATION = Pattern.compile("(\\d{1,9}(?:\\.\\d{1,3})?)(ms|s|m|h|)");
    private static final Map<String, Double> SECONDS = Map.of("ms", 0.001, "", 1.0, "s", 1.0, "m", 60.0, "h", 3600.0);
    /** How much longer a daemon may take to say that the time is up. */
    private static final long GRACE_SECONDS = 10;

    @Option(
            names = "--timeout",
            paramLabel = "TIME",
            description = "When to fail, and say what is missing: 90, 90s, 15m or 2h. The default is 60s.")
    private String timeout = ApiRoutes.WaitBody.DEFAULT_SECONDS + "s";

    @Override
    protected int run(ApiClient client, PrintWriter out) {
        Matcher parts = DURATION.matcher(timeout);
        if (!parts.matches()) {
            throw new Problem.Refusal("--timeout must be a time such as 90s, 15m or 2h.");
        }
        double seconds = Double.parseDouble(parts.group(1)) * SECONDS.getOrDefault(parts.group(2), 1.0);
        CompletableFuture<StatusReport> answer = CompletableFuture.supplyAsync(
                () -> client.post("/api/wait", new ApiRoutes.WaitBody(seconds), StatusReport.class),
                work -> Threads.named("wait").newThread(work).start());
        if (!Threads.finishes(answer, Duration.ofSeconds((long) seconds + GRACE_SECONDS))) {
            throw new Problem.Outage("Lockstep at " + client.url() + " did not answer in time. See its log.", null);
        }
        out.println("All commits are visible, up to " + StatusText.position(Threads.await(answer)));
        return 0;
    }
}
