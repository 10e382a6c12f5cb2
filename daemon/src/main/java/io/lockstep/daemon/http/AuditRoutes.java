package io.lockstep.daemon.http;

import io.javalin.config.RoutesConfig;
import io.javalin.http.BadRequestResponse;
import io.lockstep.daemon.service.Pipeline;
import io.lockstep.engine.verify.Auditor;
import io.lockstep.model.Threads;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Verify, repair and resync. Each answers once it is done. */
public record AuditRoutes(Pipeline pipeline) {
    /** An empty list means all tables, which is too costly to be what an empty body means. */
    public record Resync(
            @Nullable List<String> tables, @Nullable String where) {}

    public void addTo(RoutesConfig routes) {
        Auditor auditor = pipeline.auditor();
        routes.get("/api/verify", request -> Json.reply(request, auditor.progress()));
        routes.post(
                "/api/verify",
                request -> Json.reply(request, auditor.verify(Json.body(request, Auditor.Verify.class))));
        routes.post(
                "/api/repair",
                request -> Json.reply(request, auditor.repair(Json.body(request, Auditor.Repair.class))));
        routes.post("/api/resync", request -> {
            resync(Json.body(request, Resync.class));
            Json.reply(request, StatusReport.of(pipeline));
        });
    }

    private void resync(Resync request) {
        List<String> tables = request.tables();
        if (tables == null || tables.stream().anyMatch(Objects::isNull)) {
            throw new BadRequestResponse("Name the tables, as in {\"tables\": [\"shop.orders\"]}, or give [] for all.");
        }
        Threads.await(pipeline.control().resync(tables, request.where()));
    }
}
