package io.lockstep.daemon;

import io.javalin.config.RoutesConfig;
import io.lockstep.config.Config;
import io.lockstep.config.Takeover;
import io.lockstep.daemon.altinity.LegacyMetrics;
import io.lockstep.daemon.altinity.LegacyRoutes;
import io.lockstep.daemon.http.Api;
import io.lockstep.daemon.http.AuditRoutes;
import io.lockstep.daemon.http.Guard;
import io.lockstep.daemon.http.Metrics;
import io.lockstep.daemon.http.Page;
import io.lockstep.daemon.http.Trend;
import io.lockstep.daemon.service.Pipeline;
import org.jspecify.annotations.Nullable;

/** What each port serves. Nothing here is built before a port's first request. */
final class Endpoints {
    private final Pipeline pipeline;
    private final Trend trend;
    private @Nullable Metrics metrics;

    Endpoints(Pipeline pipeline, Trend trend) {
        this.pipeline = pipeline;
        this.trend = trend;
    }

    /** A route added here is behind the guard, and a {@link Problem} that it throws becomes problem+json. */
    void control(RoutesConfig routes) {
        Config config = pipeline.config();
        routes.before(new Guard(config.settings().name(), config.service().token()));
        new Api(pipeline, trend).addTo(routes);
        new AuditRoutes(pipeline).addTo(routes);
        new LegacyRoutes(pipeline).addTo(routes);
        Page.addTo(routes);
        metricsOnly(routes);
    }

    void metricsOnly(RoutesConfig routes) {
        routes.get("/metrics", request -> metrics().handle(request));
    }

    private synchronized Metrics metrics() {
        if (metrics == null) {
            metrics = new Metrics(pipeline.config().settings().name(), pipeline.control());
            Takeover takeover = pipeline.config().takeover();
            if (takeover != null) {
                metrics.add(new LegacyMetrics(takeover.topicPrefix(), pipeline.control()));
            }
        }
        return metrics;
    }
}
