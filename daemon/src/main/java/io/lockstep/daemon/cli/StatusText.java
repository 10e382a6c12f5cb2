package io.lockstep.daemon.cli;

import static java.util.stream.Collectors.joining;

import io.lockstep.daemon.http.Json;
import io.lockstep.daemon.http.StatusReport;
import io.lockstep.engine.Status;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A status for a terminal. */
final class StatusText {
    private StatusText() {}

    static String of(StatusReport status) {
        Double lag = status.lagSeconds();
        Long retained = status.retainedLogBytes();
        Grid summary = new Grid()
                .row("Pipeline", status.name())
                .row("State", status.state())
                .row("Lag", lag == null ? "unknown" : String.format(Locale.ROOT, "%.1f s", lag))
                .row("Position", position(status))
                .row(
                        "Rows",
                        Grid.count(status.counts().streamedRows()) + " streamed, "
                                + Grid.count(status.counts().copiedRows()) + " copied");
        if (retained != null) {
            summary.row("Retained log", Grid.bytes(retained));
        }
        if (status.lastError() != null) {
            summary.row("Last error", status.lastError());
        }
        status.warnings().forEach(warning -> summary.row("Warning", warning));
        Grid tables = new Grid().row("TABLE", "STATE", "ROWS", "VERIFIED", "OWED");
        for (StatusReport.Table table : status.tables()) {
            tables.row(
                    table.name(),
                    table.state(),
                    Grid.count(table.rows()),
                    verification(table.lastVerification()),
                    table.debts().stream().map(StatusText::debt).collect(joining("; ")));
        }
        return status.tables().isEmpty() ? summary.toString() : summary + "\n\n" + tables;
    }

    /** In the form that {@code restart --from} takes. */
    static String position(StatusReport status) {
        Map<String, String> position = status.position();
        return position == null ? "no position yet" : Json.write(position);
    }

    private static String verification(StatusReport.@Nullable Verification last) {
        if (last == null) {
            return "never";
        }
        String outcome = last.differences() == 0 && last.undecided() == 0
                ? "equal"
                : Grid.count(last.differences()) + " differ, " + Grid.count(last.undecided()) + " undecided";
        return outcome + " at " + Instant.parse(last.at()).truncatedTo(ChronoUnit.SECONDS);
    }

    private static String debt(Status.Owed debt) {
        return debt.paying()
                ? debt.reason() + " (" + Grid.count(debt.rowsDone()) + " of about " + Grid.count(debt.rowsEstimated())
                        + ")"
                : debt.reason();
    }
}
