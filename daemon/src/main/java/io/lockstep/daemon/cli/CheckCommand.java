package io.lockstep.daemon.cli;

import io.lockstep.config.load.TelemetryLoader;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "check",
        description = "Tests both connections, grants and settings, and shows what would be replicated."
                + " Changes nothing. Exits 1 if something stands in the way.",
        footer = {"  lockstep check -c lockstep.yml", "  lockstep check -c lockstep.yml --show-ddl"})
public final class CheckCommand extends BaseCommand {

    @Option(names = "--show-ddl", description = "Also prints the statements that ClickHouse would be sent.")
    private boolean showDdl;

    @Option(names = "--telemetry", description = "Checks only what the telemetry command needs.")
    private boolean onlyTelemetry;

    @Override
    public Integer call() {
        TelemetryLoader telemetry = origin().telemetry();
        if (!onlyTelemetry && !telemetry.mentionsTelemetry()) {
            return checkPipeline();
        }
        int status = TelemetryCheck.run(telemetry.load(), out()) ? 0 : 1;
        if (onlyTelemetry || !telemetry.mentionsPipeline()) {
            out().println("Replication was not checked." + (onlyTelemetry ? "" : " To check it too, set name."));
            return status;
        }
        return Math.max(status, checkPipeline());
    }

    private int checkPipeline() {
        return new Preflight(origin().load(), showDdl, out()).run() ? 0 : 1;
    }
}
