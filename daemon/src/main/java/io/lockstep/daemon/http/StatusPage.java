package io.lockstep.daemon.http;

import static java.util.Objects.requireNonNull;

import io.javalin.config.RoutesConfig;
import java.util.Map;

/** The files of the status page, and the API's description. They hold no data, so they need no token. */
public final class StatusPage {
    private static final Map<String, Asset> FILES = Map.of(
            "/", new Asset("status.html", "text/html"),
            "/status.css", new Asset("status.css", "text/css"),
            "/status.js", new Asset("status.js", "text/javascript"),
            "/openapi.yaml", new Asset("openapi.yaml", "application/yaml"));

    private record Asset(String name, String type) {}

    private StatusPage() {}

    public static void addTo(RoutesConfig routes) {
        FILES.forEach((path, file) -> routes.get(path, request -> request.contentType(file.type() + "; charset=utf-8")
                .result(requireNonNull(StatusPage.class.getResourceAsStream("/web/" + file.name())))));
    }

    static boolean serves(String path) {
        return FILES.containsKey(path);
    }
}
