package io.lockstep.daemon.cli;

import static java.util.stream.Collectors.joining;

import io.lockstep.daemon.api.StatusReport;
import io.lockstep.daemon.http.Json;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Formats a status for a terminal. */
final class StatusText {
    private StatusText() {}

    static String of(StatusReport status) {
        Long retained = status.retainedLogBytes();
        TextTable summary = new TextTable()
                .row("Pipeline", status.name())
                .row("State", status.state())
                .row("Lag", lag(status.lagSeconds()))
                .row("Position", position(status))
                .row(
                        "Rows written",
                        TextTable.count(status.counts().streamedRows()) + " streamed, "
                                + TextTable.count(status.counts().copiedRows()) + " copied, since the process started");
        StatusReport.ViewsEntry views = status.consistentViews();
        if (views != null) {
            String waiting = views.waitingFor() == null ? "" : ", waiting for " + views.waitingFor();
            summary.row("Views' lag", lag(views.lagSeconds()) + waiting);
        }
        if (retained != null) {
            summary.row("Retained log", TextTable.bytes(retained));
        }
        if (status.lastError() != null) {
            summary.row("Last error", status.lastError());
        }
        status.warnings().forEach(warning -> summary.row("Warning", warning));
        TextTable tables = new TextTable().row("TABLE", "STATE", "LAG", "WRITTEN", "VERIFIED", "BACKFILL");
        for (StatusReport.TableEntry table : status.tables()) {
            if (table.error() != null) {
                summary.row("Set aside", table.name() + ": " + table.error());
            }
            tables.row(
                    table.name(),
                    table.state(),
                    lag(table.lagSeconds()),
                    TextTable.count(table.rows()),
                    verification(table.lastVerification()),
                    table.backfills().stream().map(StatusText::backfill).collect(joining("; ")));
        }
        return status.tables().isEmpty() ? summary.toString() : summary + "\n\n" + tables;
    }

    /** In the form that {@code restart --from} takes. */
    static String position(StatusReport status) {
        Map<String, String> position = status.position();
        return position == null ? "no position yet" : Json.write(position);
    }

    private static String lag(@Nullable Double seconds) {
        return seconds == null ? "unknown" : String.format(Locale.ROOT, "%.1f s", seconds);
    }

    private static String verification(StatusReport.@Nullable VerificationEntry last) {
        if (last == null) {
            return "never";
        }
        String outcome = last.differences() == 0 && last.undecided() == 0
                ? "equal"
                : TextTable.count(last.differences()) + " differ, " + TextTable.count(last.undecided()) + " undecided";
        return outcome + " at " + Instant.parse(last.at()).truncatedTo(ChronoUnit.SECONDS);
    }

    private static String backfill(StatusReport.BackfillEntry backfill) {
        String progress =
                TextTable.count(backfill.rowsDone()) + " of about " + TextTable.count(backfill.rowsEstimated());
        return backfill.reason() + (backfill.running() ? " (" + progress + ")" : "");
    }
}
