package io.lockstep.daemon.http;

import static java.util.Objects.requireNonNull;

import io.javalin.config.RoutesConfig;
import java.util.Map;
import java.util.Set;

/** The files of the status page, and the API's description. They hold no data, so they need no token. */
public final class StatusPage {
    private static final Map<String, String> TYPES =
            Map.of("html", "text/html", "css", "text/css", "js", "text/javascript", "yaml", "application/yaml");

    private static final Set<String> PATHS = Set.of(
            "/",
            "/status.css",
            "/status.js",
            "/actions.js",
            "/api.js",
            "/dom.js",
            "/findings.js",
            "/format.js",
            "/notices.js",
            "/outcomes.js",
            "/tables.js",
            "/openapi.yaml");

    private StatusPage() {}

    public static void addTo(RoutesConfig routes) {
        for (String path : PATHS) {
            String file = path.equals("/") ? "/status.html" : path;
            String type = TYPES.get(file.substring(file.indexOf('.') + 1)) + "; charset=utf-8";
            routes.get(path, request -> request.contentType(type)
                    .result(requireNonNull(StatusPage.class.getResourceAsStream("/web" + file))));
        }
    }

    static boolean serves(String path) {
        return PATHS.contains(path);
    }
}
