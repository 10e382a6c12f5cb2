package io.lockstep.daemon.http;

import static java.util.Objects.requireNonNull;

import io.javalin.config.RoutesConfig;
import java.util.Map;

/** The files of the status page, and the API's description. They hold no data, so they need no token. */
public final class Page {
    private static final Map<String, File> FILES = Map.of(
            "/", new File("status.html", "text/html"),
            "/status.css", new File("status.css", "text/css"),
            "/status.js", new File("status.js", "text/javascript"),
            "/openapi.yaml", new File("openapi.yaml", "application/yaml"));

    private record File(String name, String type) {}

    private Page() {}

    public static void addTo(RoutesConfig routes) {
        FILES.forEach((path, file) -> routes.get(path, request -> request.contentType(file.type() + "; charset=utf-8")
                .result(requireNonNull(Page.class.getResourceAsStream("/web/" + file.name())))));
    }

    static boolean serves(String path) {
        return FILES.containsKey(path);
    }
}
