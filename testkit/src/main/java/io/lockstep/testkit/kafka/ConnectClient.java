package io.lockstep.testkit.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.lockstep.testkit.Await;
import io.lockstep.testkit.Unchecked;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Kafka Connect's REST API, at one worker. */
public record ConnectClient(URI url) {
    private static final ObjectMapper JSON = new ObjectMapper();

    /** Creates the connector, or changes its configuration. */
    public void put(String connector, Map<String, String> config) {
        insist("PUT", "/connectors/" + connector + "/config", config);
    }

    public void delete(String connector) {
        insist("DELETE", "/connectors/" + connector, null);
    }

    public void pause(String connector) {
        insist("PUT", "/connectors/" + connector + "/pause", null);
    }

    public void resume(String connector) {
        insist("PUT", "/connectors/" + connector + "/resume", null);
    }

    public void restartTask(String connector, int task) {
        insist("POST", "/connectors/" + connector + "/tasks/" + task + "/restart", null);
    }

    public List<String> connectors() {
        List<String> names = new ArrayList<>();
        insist("GET", "/connectors", null).forEach(name -> names.add(name.asText()));
        return names;
    }

    public JsonNode status(String connector) {
        return call("GET", "/connectors/" + connector + "/status", null);
    }

    /** Waits until the task is in this state, and gives its status, with {@code worker_id} and any {@code trace}. */
    public JsonNode awaitTask(String connector, int task, String state) {
        return retrying(() -> {
            JsonNode status = status(connector);
            for (JsonNode found : status.path("tasks")) {
                if (found.path("id").asInt() == task
                        && found.path("state").asText().equals(state)) {
                    return found;
                }
            }
            throw new AssertionError("task " + task + " is not " + state + ": " + status);
        });
    }

    /** The errors that validation finds, by key. */
    public Map<String, List<String>> validate(Map<String, String> config) {
        String path = "/connector-plugins/" + config.get("connector.class") + "/config/validate";
        Map<String, List<String>> errors = new TreeMap<>();
        for (JsonNode key : insist("PUT", path, config).path("configs")) {
            JsonNode value = key.path("value");
            value.path("errors")
                    .forEach(error -> errors.computeIfAbsent(value.path("name").asText(), name -> new ArrayList<>())
                            .add(error.asText()));
        }
        return errors;
    }

    /** One request. Throws unless it succeeds, and {@link Await.Hopeless} if Connect calls it a bad one. */
    public JsonNode call(String method, String path, @Nullable Object body) {
        return Unchecked.get(() -> {
            HttpURLConnection http = send(method, path, body);
            int status = http.getResponseCode();
            boolean accepted = status < HttpURLConnection.HTTP_MULT_CHOICE;
            try (InputStream reply = accepted ? http.getInputStream() : http.getErrorStream()) {
                String text = reply == null ? "" : new String(reply.readAllBytes(), UTF_8);
                if (accepted) {
                    return JSON.readTree(text);
                }
                String failure = method + " " + path + " gave " + status + ": " + text;
                throw status == HttpURLConnection.HTTP_BAD_REQUEST
                        ? new Await.Hopeless(failure)
                        : new AssertionError(failure);
            }
        });
    }

    private HttpURLConnection send(String method, String path, @Nullable Object body) throws IOException {
        HttpURLConnection http = (HttpURLConnection) url.resolve(path).toURL().openConnection(Proxy.NO_PROXY);
        http.setRequestMethod(method);
        http.setReadTimeout((int) Await.PATIENCE.toMillis());
        http.setRequestProperty("Accept", "application/json");
        if (body != null) {
            http.setRequestProperty("Content-Type", "application/json");
            http.setDoOutput(true);
            try (OutputStream out = http.getOutputStream()) {
                out.write(JSON.writeValueAsBytes(body));
            }
        }
        return http;
    }

    /** Connect turns requests down while it rebalances, and while its leader is dead. */
    private JsonNode insist(String method, String path, @Nullable Object body) {
        return retrying(() -> call(method, path, body));
    }

    private static JsonNode retrying(Supplier<JsonNode> request) {
        List<JsonNode> reply = new ArrayList<>();
        Await.untilAsserted(() -> reply.add(request.get()));
        return reply.get(0);
    }
}
