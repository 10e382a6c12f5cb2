package io.lockstep.daemon.cli;

import io.lockstep.config.TelemetryConfig;
import io.lockstep.model.Finding;
import io.lockstep.model.Problem;
import io.lockstep.telemetry.TelemetryPreflight;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** What {@code check} prints for the {@code telemetry} command. */
final class TelemetryCheck {
    private TelemetryCheck() {}

    /** Whether nothing stands in the way. Throws a refusal if a server could not be asked. */
    static boolean run(TelemetryConfig config, PrintWriter out) {
        List<Finding> findings = new ArrayList<>();
        List<String> failures = new ArrayList<>();
        for (Supplier<List<Finding>> check : TelemetryPreflight.checks(config)) {
            try {
                findings.addAll(check.get());
            } catch (Problem problem) {
                failures.add(String.valueOf(problem.getMessage()));
            }
        }
        Preflight.report(config.warnings(), findings, failures, out);
        boolean ready = findings.stream().noneMatch(finding -> finding.severity() == Finding.Severity.ERROR);
        out.println(ready ? "Ready for 'lockstep telemetry'." : "Not ready for 'lockstep telemetry'.");
        return ready;
    }
}
