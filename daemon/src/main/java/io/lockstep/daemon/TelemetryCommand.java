package io.lockstep.daemon;

import io.lockstep.config.TelemetryConfig;
import io.lockstep.daemon.cli.BaseCommand;
import io.lockstep.telemetry.Telemetry;
import java.util.concurrent.CountDownLatch;
import picocli.CommandLine.Command;

@Command(
        name = "telemetry",
        description = "Stores the source's query history in ClickHouse until it is stopped. It receives pg_stat_ch's"
                + " OTLP exports, and samples pg_stat_statements or performance_schema.",
        footer = {"  lockstep check -c telemetry.yml", "  lockstep telemetry -c telemetry.yml"})
final class TelemetryCommand extends BaseCommand {
    @Override
    public Integer call() throws InterruptedException {
        TelemetryConfig config = origin().telemetry().load();
        Logging.apply(config.service());
        try (Telemetry telemetry = Telemetry.start(config)) {
            Runtime.getRuntime().addShutdownHook(new Thread(telemetry::close, "lockstep-shutdown"));
            // Only a signal ends it.
            new CountDownLatch(1).await();
            return 0;
        }
    }
}
