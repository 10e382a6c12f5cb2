package io.lockstep.daemon;

import io.javalin.config.RoutesConfig;
import io.lockstep.config.Config;
import io.lockstep.daemon.api.AltinityRoutes;
import io.lockstep.daemon.api.ApiRoutes;
import io.lockstep.daemon.api.Metrics;
import io.lockstep.daemon.api.TrendSampler;
import io.lockstep.daemon.http.AccessGuard;
import io.lockstep.daemon.http.StatusPage;
import io.lockstep.daemon.service.PipelineService;
import org.jspecify.annotations.Nullable;

/** The routes of each port. Nothing here is built before a port's first request. */
final class Endpoints {
    private final PipelineService pipeline;
    private final TrendSampler trend;
    private @Nullable Metrics metrics;

    Endpoints(PipelineService pipeline, TrendSampler trend) {
        this.pipeline = pipeline;
        this.trend = trend;
    }

    /** A route added here is behind the access check, and a {@link Problem} that it throws becomes problem+json. */
    void control(RoutesConfig routes) {
        Config config = pipeline.config();
        routes.before(new AccessGuard(config.settings().name(), config.service().token()));
        new ApiRoutes(pipeline, trend).addTo(routes);
        new AltinityRoutes(pipeline).addTo(routes);
        StatusPage.addTo(routes);
        metricsOnly(routes);
    }

    void metricsOnly(RoutesConfig routes) {
        routes.get("/metrics", request -> metrics().handle(request));
    }

    private synchronized Metrics metrics() {
        if (metrics == null) {
            metrics = new Metrics(pipeline.config(), pipeline.replicator()::status);
        }
        return metrics;
    }
}
