package io.lockstep.daemon.api;

import io.javalin.config.RoutesConfig;
import io.javalin.http.BadRequestResponse;
import io.lockstep.daemon.http.Json;
import io.lockstep.daemon.service.PipelineService;
import io.lockstep.engine.verify.Verifier;
import io.lockstep.model.concurrent.Threads;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Verify, repair and resync. Each answers once it is done. */
public record VerifyRoutes(PipelineService pipeline) {
    /** An empty list means all tables, which is too costly to be what an empty body means. */
    public record ResyncBody(
            @Nullable List<String> tables, @Nullable String where) {}

    public void addTo(RoutesConfig routes) {
        Verifier auditor = pipeline.auditor();
        routes.get("/api/verify", request -> Json.reply(request, auditor.progress()));
        routes.post(
                "/api/verify",
                request -> Json.reply(request, auditor.verify(Json.body(request, Verifier.VerifyRequest.class))));
        routes.post(
                "/api/repair",
                request -> Json.reply(request, auditor.repair(Json.body(request, Verifier.RepairRequest.class))));
        routes.post("/api/resync", request -> {
            resync(Json.body(request, ResyncBody.class));
            Json.reply(request, StatusReport.of(pipeline));
        });
    }

    private void resync(ResyncBody request) {
        List<String> tables = request.tables();
        if (tables == null || tables.stream().anyMatch(Objects::isNull)) {
            throw new BadRequestResponse("Name the tables, as in {\"tables\": [\"shop.orders\"]}, or give [] for all.");
        }
        Threads.await(pipeline.control().resync(tables, request.where()));
    }
}
