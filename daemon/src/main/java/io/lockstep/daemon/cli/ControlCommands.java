package io.lockstep.daemon.cli;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.lockstep.daemon.api.ApiRoutes;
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

    /** Posts to the route that has the command's name, and prints the resulting state. */
    abstract static class PostCommand extends RemoteCommand {
        Object body() {
            return Map.of();
        }

        @Override
        protected int run(ApiClient client, PrintWriter out) {
            String route = "/api/" + getClass().getAnnotation(Command.class).name();
            StatusReport status = client.post(route, body(), StatusReport.class);
            out.println(status.name() + " is " + status.state() + ", at " + StatusText.position(status));
            return 0;
        }
    }

    @Command(
            name = "pause",
            description = "Drains, checkpoints and pauses. The pause survives a restart.",
            footer = "  lockstep pause -c lockstep.yml")
    public static final class PauseCommand extends PostCommand {}

    @Command(
            name = "resume",
            description = "Ends a pause, or tries again after a halt.",
            footer = "  lockstep resume -c lockstep.yml")
    public static final class ResumeCommand extends PostCommand {}

    @Command(
            name = "skip-ddl",
            description = "Skips the statement that halted, and copies its tables again.",
            footer = "  lockstep skip-ddl -c lockstep.yml")
    public static final class SkipDdlCommand extends PostCommand {}

    @Command(
            name = "restart",
            description = "Reconnects, and goes on from the checkpoint or from another position.",
            footer = {
                "  lockstep restart -c lockstep.yml",
                "  lockstep restart -c lockstep.yml --from binlog.000003:197"
            })
    public static final class RestartCommand extends PostCommand {
        @Option(
                names = "--from",
                paramLabel = "POSITION",
                description = "A GTID set, FILE:OFFSET, an LSN, or the JSON object that the status gave.")
        private @Nullable String from;

        @Option(names = "--accept-gap", description = "When going forward, do not copy the tables again.")
        private boolean acceptGap;

        @Override
        Object body() {
            return new RestartRequest(from == null ? null : parse(from), acceptGap);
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
            description = "Applies changed table lists and throttles. Exits 1 if other changes need a new process.",
            footer = "  lockstep reload -c lockstep.yml")
    public static final class ReloadCommand extends RemoteCommand {
        @Override
        protected int run(ApiClient client, PrintWriter out) {
            ApiRoutes.Reloaded reloaded = client.post("/api/reload", Map.of(), ApiRoutes.Reloaded.class);
            out.println(
                    "Applied: " + (reloaded.applied().isEmpty() ? "nothing" : String.join(", ", reloaded.applied())));
            if (reloaded.needRestart().isEmpty()) {
                return 0;
            }
            out.println("Restart the process to apply: " + String.join(", ", reloaded.needRestart()));
            return 1;
        }
    }
}
