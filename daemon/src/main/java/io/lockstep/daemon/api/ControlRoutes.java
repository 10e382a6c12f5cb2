package io.lockstep.daemon.api;

import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.ServiceUnavailableResponse;
import io.lockstep.config.Config;
import io.lockstep.daemon.http.Json;
import io.lockstep.daemon.service.PipelineService;
import io.lockstep.engine.Control;
import io.lockstep.engine.status.Status;
import java.util.List;
import java.util.Map;

/** The routes that {@code openapi.yaml} describes. A call that steers the pipeline answers with its status afterwards. */
public final class ControlRoutes {
    private final PipelineService pipeline;
    private final Control control;
    private final TrendSampler trend;

    public ControlRoutes(PipelineService pipeline, TrendSampler trend) {
        this.pipeline = pipeline;
        this.control = pipeline.control();
        this.trend = trend;
    }

    /** The answer to a reload. */
    public record Reloaded(List<String> applied, List<String> needRestart) {}

    public void addTo(RoutesConfig routes) {
        routes.get("/healthz", request -> Json.reply(request, Map.of("state", StatusReport.word(state()))));
        routes.get("/readyz", this::ready);
        routes.get("/api/status", this::status);
        routes.get("/api/trend", request -> Json.reply(request, trend.samples()));
        routes.post("/api/pause", request -> steer(request, control::pause));
        routes.post("/api/resume", request -> steer(request, control::resume));
        routes.post("/api/skip-ddl", request -> steer(request, control::skipDdl));
        routes.post("/api/restart", request -> steer(request, () -> restart(Json.body(request, RestartRequest.class))));
        routes.post("/api/reload", request -> {
            Config.ChangedKeys changes = pipeline.reload();
            Json.reply(request, new Reloaded(changes.reloadable(), changes.needRestart()));
        });
    }

    private void ready(Context request) {
        Status.State state = state();
        if (state != Status.State.STREAMING && state != Status.State.COPYING) {
            throw new ServiceUnavailableResponse("The pipeline is " + StatusReport.word(state) + ".");
        }
        Json.reply(request, Map.of("state", StatusReport.word(state)));
    }

    private void restart(RestartRequest request) {
        request.fields()
                .ifPresentOrElse(position -> control.restartFrom(position, request.acceptGap()), control::restart);
    }

    private void steer(Context request, Runnable action) {
        action.run();
        status(request);
    }

    private void status(Context request) {
        Json.reply(request, StatusReport.of(pipeline));
    }

    private Status.State state() {
        return control.status().state();
    }
}
