package io.lockstep.testkit.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.lockstep.testkit.Ports;
import io.lockstep.testkit.Unchecked;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Keeps the schemas of Apicurio's Avro converter, by number. It stands in for Apicurio's registry, with the three
 * requests that the converter makes. Lockstep itself never talks to a registry.
 */
public final class SchemaRegistry implements AutoCloseable {
    static final String CONVERTER = "io.apicurio.registry.utils.converter.AvroConverter";

    private static final Pattern LOOKUP = Pattern.compile(".*/ids/globalIds/(\\d+)(/references)?/?");

    private final List<String> schemas = new ArrayList<>();
    private final HttpServer server =
            Unchecked.get(() -> HttpServer.create(new InetSocketAddress(Ports.LOOPBACK, 0), 0));

    public SchemaRegistry() {
        server.createContext("/", this::answer);
        server.start();
    }

    /** The keys with which a connector reads or writes Avro. */
    public Map<String, String> converterSettings() {
        String url = "http://" + Ports.LOOPBACK + ":" + server.getAddress().getPort() + "/apis/registry/v2";
        Map<String, String> settings = new HashMap<>();
        for (String converter : List.of("key.converter", "value.converter")) {
            settings.put(converter, CONVERTER);
            settings.put(converter + ".apicurio.registry.url", url);
            settings.put(converter + ".apicurio.registry.auto-register", "true");
            settings.put(converter + ".apicurio.registry.dereference-schema", "true");
        }
        return settings;
    }

    private synchronized void answer(HttpExchange exchange) throws IOException {
        try (exchange) {
            Matcher lookup = LOOKUP.matcher(exchange.getRequestURI().getPath());
            String reply;
            if (lookup.matches()) {
                reply = lookup.group(2) == null ? schemas.get(Integer.parseInt(lookup.group(1)) - 1) : "[]";
            } else {
                reply = register(new String(exchange.getRequestBody().readAllBytes(), UTF_8));
            }
            byte[] bytes = reply.getBytes(UTF_8);
            exchange.getResponseHeaders().add("Content-Type", "application/json");
            exchange.sendResponseHeaders(HttpURLConnection.HTTP_OK, bytes.length);
            exchange.getResponseBody().write(bytes);
        }
    }

    private String register(String request) throws IOException {
        JsonNode body = new ObjectMapper().readTree(request);
        String schema = body.has("content") ? body.path("content").asText() : request;
        if (!schemas.contains(schema)) {
            schemas.add(schema);
        }
        return """
                {"id": "s%1$d", "version": "1", "globalId": %1$d, "contentId": %1$d}""".formatted(schemas.indexOf(schema) + 1);
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
