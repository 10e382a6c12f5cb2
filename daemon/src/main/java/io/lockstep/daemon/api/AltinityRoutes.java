package io.lockstep.daemon.api;

import com.fasterxml.jackson.databind.JsonNode;
import io.javalin.config.RoutesConfig;
import io.javalin.http.BadRequestResponse;
import io.javalin.http.Context;
import io.lockstep.config.SourceSettings;
import io.lockstep.daemon.altinity.ReplicaStatus;
import io.lockstep.daemon.http.AccessGuard;
import io.lockstep.daemon.http.Json;
import io.lockstep.daemon.service.PipelineService;
import io.lockstep.engine.status.Status;
import io.lockstep.model.Position;
import io.lockstep.model.Problem;
import java.time.Duration;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The REST routes of Altinity's connector, with its bodies and fields. */
public record AltinityRoutes(PipelineService pipeline) {
    private static final Logger LOG = LoggerFactory.getLogger(AltinityRoutes.class);
    private static final DateTimeFormatter TIME =
            DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss", Locale.ROOT).withZone(ZoneOffset.UTC);

    public void addTo(RoutesConfig routes) {
        routes.get("/status", this::status);
        if (pipeline.config().takeover() != null) {
            addStateChangingGets(routes);
        }
        routes.post("/binlog", request -> binlog(Json.body(request, JsonNode.class)));
        routes.post("/lsn", request -> restartFrom(Json.body(request, JsonNode.class), Map.of("lsn", "lsn")));
        routes.delete("/offsets", request -> copyAgain());
        // Table definitions are saved with the position, and cannot get out of step with it.
        routes.delete("/schema-history", request -> {});
    }

    /** Any page can make a browser send a GET, so these exist only where old scripts may need them. */
    private void addStateChangingGets(RoutesConfig routes) {
        routes.get("/stop", AccessGuard.notForBrowsers(request -> pipeline.replicator()
                .pause()));
        routes.get("/start", AccessGuard.notForBrowsers(request -> {
            start();
            request.result("Started Replication...., this might take 60 seconds....");
        }));
        routes.get("/restart", AccessGuard.notForBrowsers(request -> {
            pipeline.replicator().restart();
            start();
            request.result("Started Replication....");
        }));
    }

    private void status(Context request) {
        Status status = pipeline.replicator().status();
        ReplicaStatus replica = ReplicaStatus.of(pipeline.config(), status);
        Duration lag = status.lag();
        Map<String, Object> offset = new LinkedHashMap<>();
        offset.put("id", replica.id());
        offset.put("offset_key", replica.key());
        offset.put("offset_val", replica.value());
        offset.put("record_insert_ts", TIME.format(replica.at()));
        offset.put("record_insert_seq", 1);
        Json.reply(
                request,
                List.of(
                        Map.of("Seconds_Behind_Source", lag == null ? 0 : lag.toSeconds()),
                        Map.of("Replica_Running", StatusReport.isRunning(status.state())),
                        Map.of("Database", "system"),
                        offset));
    }

    private void start() {
        pipeline.reload();
        pipeline.replicator().resume();
    }

    private void binlog(JsonNode body) {
        if (StatusReport.isRunning(pipeline.replicator().status().state())) {
            throw new BadRequestResponse("Replication is running. Stop it first.");
        }
        SourceSettings source = pipeline.config().settings().source();
        Map<String, String> connection = Map.of(
                "source_host", source.host(),
                "source_port", Integer.toString(source.port()),
                "source_user", source.user());
        boolean differs = connection.entrySet().stream().anyMatch(field -> {
            String given = body.path(field.getKey()).asText("");
            return !given.isEmpty() && !given.equals(field.getValue());
        });
        if (differs || !body.path("source_password").asText("").isEmpty()) {
            throw new BadRequestResponse("The connection cannot be changed here. Leave the source_* fields empty, edit"
                    + " the database.* keys and restart the process.");
        }
        restartFrom(body, Map.of("binlog_file", "file", "binlog_position", "pos", "gtid", "gtids"));
    }

    /** {@code names} maps the body's fields to a position's. */
    private void restartFrom(JsonNode body, Map<String, String> names) {
        Map<String, String> position = new HashMap<>();
        names.forEach(
                (field, name) -> position.put(name, body.path(field).asText("").strip()));
        position.values().removeIf(String::isEmpty);
        if (position.isEmpty()) {
            throw new BadRequestResponse("The body names no position. Give " + new TreeSet<>(names.keySet()) + ".");
        }
        Position current = pipeline.replicator().status().position();
        if (current != null && position.keySet().equals(Set.of("pos"))) {
            position.put("file", current.fields().getOrDefault("file", ""));
        }
        try {
            pipeline.replicator().restartFrom(position, false);
        } catch (Problem.Refusal refusal) {
            throw new BadRequestResponse(String.valueOf(refusal.getMessage()));
        }
    }

    /** Without offsets, Altinity's connector takes a new snapshot. */
    private void copyAgain() {
        pipeline.replicator().resync(List.of(), null).exceptionally(failure -> {
            LOG.warn("The copy that DELETE /offsets asked for did not finish: {}", failure.getMessage());
            return null;
        });
    }
}
