package io.lockstep.daemon.cli;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.lockstep.daemon.api.ControlRoutes;
import io.lockstep.daemon.api.RestartRequest;
import io.lockstep.daemon.api.StatusReport;
import io.lockstep.daemon.http.Json;
import io.lockstep.model.Problem;
import java.io.PrintWriter;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The commands that are one call to the daemon. */
public final class ControlCommands {
    private ControlCommands() {}

    @Command(name = "pause", description = "Drains, checkpoints and pauses. The pause survives a restart.")
    public static final class PauseCommand extends RemoteCommand {
        @Override
        protected int run(ApiClient client, PrintWriter out) {
            return steer(client, "/api/pause", Map.of(), out);
        }
    }

    @Command(name = "resume", description = "Ends a pause, or tries again after a halt.")
    public static final class ResumeCommand extends RemoteCommand {
        @Override
        protected int run(ApiClient client, PrintWriter out) {
            return steer(client, "/api/resume", Map.of(), out);
        }
    }

    @Command(name = "skip-ddl", description = "Passes over the statement that halted, and copies its tables again.")
    public static final class SkipDdlCommand extends RemoteCommand {
        @Override
        protected int run(ApiClient client, PrintWriter out) {
            return steer(client, "/api/skip-ddl", Map.of(), out);
        }
    }

    @Command(name = "restart", description = "Reconnects, and goes on from the checkpoint or from another position.")
    public static final class RestartCommand extends RemoteCommand {
        @Option(
                names = "--from",
                paramLabel = "POSITION",
                description = "A GTID set, FILE:OFFSET, an LSN, or the JSON object that the status gave.")
        private @Nullable String from;

        @Option(names = "--accept-gap", description = "When going forward, do not copy the tables again.")
        private boolean acceptGap;

        @Override
        protected int run(ApiClient client, PrintWriter out) {
            return steer(client, "/api/restart", new RestartRequest(from == null ? null : parse(from), acceptGap), out);
        }

        private static JsonNode parse(String position) {
            try {
                return position.strip().startsWith("{") ? Json.MAPPER.readTree(position) : new TextNode(position);
            } catch (JsonProcessingException e) {
                throw new Problem.Refusal("--from is not valid JSON: " + e.getOriginalMessage(), e);
            }
        }
    }

    @Command(
            name = "reload",
            description = "Applies changed table lists and throttles. Exits 1 if other changes need a new process.")
    public static final class ReloadCommand extends RemoteCommand {
        @Override
        protected int run(ApiClient client, PrintWriter out) {
            ControlRoutes.Reloaded reloaded = client.post("/api/reload", Map.of(), ControlRoutes.Reloaded.class);
            out.println(
                    "Applied: " + (reloaded.applied().isEmpty() ? "nothing" : String.join(", ", reloaded.applied())));
            if (reloaded.needRestart().isEmpty()) {
                return 0;
            }
            out.println("Restart the process to apply: " + String.join(", ", reloaded.needRestart()));
            return 1;
        }
    }

    private static int steer(ApiClient client, String path, Object body, PrintWriter out) {
        StatusReport status = client.post(path, body, StatusReport.class);
        out.println(status.name() + " is " + status.state() + ", at " + StatusText.position(status));
        return 0;
    }
}
