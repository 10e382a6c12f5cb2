package io.lockstep.telemetry;

import static io.lockstep.writer.sql.Sql.identifier;

import io.lockstep.config.ClickHouseSettings;
import io.lockstep.config.TelemetryConfig;
import io.lockstep.config.TelemetryConfig.Export;
import io.lockstep.model.Finding;
import io.lockstep.model.Problem;
import io.lockstep.telemetry.block.BadBlock;
import io.lockstep.telemetry.otlp.BlockExporter;
import io.lockstep.telemetry.sample.StatementSampler;
import io.lockstep.telemetry.store.TelemetryStore;
import io.lockstep.writer.ClickHouseGrants;
import io.lockstep.writer.client.ClickHouse;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** Finds what stands in telemetry's way, and changes nothing. */
public final class TelemetryPreflight {
    private TelemetryPreflight() {}

    /** One check for each server, so that one which throws a {@link Problem} hides no other. */
    public static List<Supplier<List<Finding>>> checks(TelemetryConfig config) {
        List<Supplier<List<Finding>>> checks = new ArrayList<>();
        Telemetry.sampledServers(config).forEach(server -> checks.add(() -> StatementSampler.check(server)));
        ClickHouseSettings clickHouse = config.clickHouse();
        if (clickHouse != null) {
            checks.add(() -> checkClickHouse(clickHouse, config.routing()));
        }
        Export export = config.export();
        if (export != null) {
            checks.add(() -> checkCollector(export));
        }
        return checks;
    }

    private static List<Finding> checkClickHouse(ClickHouseSettings settings, TelemetryConfig.Routing routing) {
        try (ClickHouse server = new ClickHouse(settings)) {
            String user = identifier(settings.user());
            if (!server.value("SELECT getSetting('readonly')").equals("0")) {
                return List.of(Finding.error("ClickHouse lets " + user + " only read.", "Give it readonly = 0."));
            }
            return ClickHouseGrants.forTelemetry(settings, TelemetryStore.tables(routing)).missing(server).stream()
                    .toList();
        }
    }

    private static List<Finding> checkCollector(Export export) {
        try (BlockExporter exporter = new BlockExporter(export)) {
            exporter.probe();
            return List.of();
        } catch (BadBlock refused) {
            return List.of(Finding.warning(
                    refused.getMessage() + " That was for an empty export.", "See that it takes OTLP logs."));
        }
    }
}
