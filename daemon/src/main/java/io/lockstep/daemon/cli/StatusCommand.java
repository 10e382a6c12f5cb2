package io.lockstep.daemon.cli;

import io.lockstep.daemon.api.StatusReport;
import io.lockstep.daemon.http.Json;
import io.lockstep.model.Problem;
import java.io.PrintWriter;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "status",
        description = "Shows the state, the lag and each table. Exits 1 if it is halted or a table is set aside.",
        footer = {"  lockstep status -c lockstep.yml --watch", "  lockstep status --url http://127.0.0.1:7000 --json"})
public final class StatusCommand extends RemoteCommand {
    private static final String PATH = "/api/status";
    private static final String CLEAR_SCREEN = "\033[H\033[2J";

    @Option(names = "--json", description = "Prints what the API answers, on one line.")
    private boolean json;

    @Option(names = "--watch", description = "Shows it again every second, until Ctrl-C.")
    private boolean watch;

    @Override
    protected int run(ApiClient client, PrintWriter out) throws InterruptedException {
        if (!watch) {
            StatusReport status = client.get(PATH, StatusReport.class);
            out.println(text(status));
            boolean aside = status.tables().stream().anyMatch(table -> table.error() != null);
            return aside || status.state().equals("halted") ? 1 : 0;
        }
        // The error is a closed pipe, as after `| head`.
        while (!out.checkError()) {
            out.println((Terminal.find().isEmpty() || json ? "" : CLEAR_SCREEN) + frame(client));
            out.flush();
            TimeUnit.SECONDS.sleep(1);
        }
        return 0;
    }

    /** A watch outlasts a restart of the daemon. */
    private String frame(ApiClient client) {
        try {
            return text(client.get(PATH, StatusReport.class));
        } catch (Problem.Outage e) {
            String reason = String.valueOf(e.getMessage());
            return json ? Json.write(Map.of("state", "unreachable", "last_error", reason)) : reason;
        }
    }

    private String text(StatusReport status) {
        return json ? Json.write(status) : StatusText.of(status);
    }
}
