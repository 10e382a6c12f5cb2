package io.lockstep.testkit.scenario;

import io.lockstep.testkit.LeanServers;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import picocli.CommandLine;

/** What the demo, the soak and the benchmark share: a command line, and a rig around the real process. */
public final class Tool {
    private static final int LOG_LINES_SHOWN = 40;

    @CommandLine.Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    boolean help;

    @CommandLine.Option(names = "--set", paramLabel = "KEY=VALUE", description = "A further setting for Lockstep.")
    private Map<String, String> settings = new LinkedHashMap<>();

    /** Exits with 0 on success, 1 on a failure and 2 on bad usage. */
    public static void launch(Runnable command, String[] args) {
        LeanServers.turnOffByDefault();
        try {
            System.exit(new CommandLine(command)
                    .setCaseInsensitiveEnumValuesAllowed(true)
                    .execute(args));
        } catch (AssertionError e) {
            System.err.println("FAILED: " + e.getMessage());
            System.exit(1);
        }
    }

    /** If the work fails, the end of the daemon's log is shown. */
    public void withRig(
            SourceKind kind,
            List<String> sourceArguments,
            List<String> environment,
            BiConsumer<Rig, ProcessProduct> work) {
        try (ProcessProduct product = new ProcessProduct(environment);
                Rig rig = new Rig(kind, product, settings, sourceArguments)) {
            try {
                work.accept(rig, product);
            } catch (AssertionError | RuntimeException e) {
                List<String> log = product.log().lines().toList();
                log.stream().skip(Math.max(0, log.size() - LOG_LINES_SHOWN)).forEach(System.err::println);
                throw e;
            }
        }
    }
}
