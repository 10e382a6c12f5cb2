package io.lockstep.connect.pipeline;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A connector's keys, read as the daemon's configuration of each of its pipelines. A label is an entry of
 * {@code pipelines}; the single pipeline of a connector without that key has the empty one.
 */
final class PipelineList {
    static final String LIST = "pipelines";
    static final String ON_HALT = "on.halt";

    private static final String TASK_LABEL = "task.pipeline";
    private static final String VARIABLE = "variables.";
    private static final Pattern NOT_FOR_THE_DAEMON = Pattern.compile(
            "pipelines(\\..*)?|connector\\.(class|plugin\\.version)|task\\.(class|pipeline)|tasks\\.max.*"
                    + "|(key|value|header)\\.converter.*|(errors|topic\\.creation|transaction\\.boundary).*"
                    + "|(producer|consumer|admin)\\.override\\..*"
                    + "|config\\.action\\.reload|exactly\\.once\\.support|offsets\\.storage\\.topic");

    private final Map<String, String> given = new HashMap<>();

    PipelineList(Map<String, String> keys) {
        // Connect passes a JSON null on.
        keys.forEach((key, value) -> {
            if (value != null) {
                given.put(key, value);
            }
        });
    }

    static HostedPipeline ofTask(Map<String, String> taskConfig) {
        return new PipelineList(taskConfig).pipeline(taskConfig.getOrDefault(TASK_LABEL, ""));
    }

    static String prefix(String label) {
        return LIST + "." + label + ".";
    }

    Map<String, String> given() {
        return given;
    }

    /** In the order of the tasks. */
    List<String> labels() {
        List<String> listed = Stream.of(given.getOrDefault(LIST, "").split(","))
                .map(String::strip)
                .filter(label -> !label.isEmpty())
                .toList();
        return listed.isEmpty() ? List.of("") : listed;
    }

    /** Keys keep their names: only then does Connect save a config provider's reference, and not the secret. */
    Map<String, String> taskConfig(String label) {
        Map<String, String> keys = new HashMap<>(given);
        keys.keySet().removeIf(key -> key.startsWith(LIST + ".") && !key.startsWith(prefix(label)));
        keys.put(TASK_LABEL, label);
        return keys;
    }

    HostedPipeline pipeline(String label) {
        Map<String, String> keys = new HashMap<>(given);
        keys.keySet().removeIf(NOT_FOR_THE_DAEMON.asMatchPredicate());
        if (!label.isEmpty()) {
            keys.put("name", label);
        }
        // Any two of the pipelines may come to share a worker.
        int index = labels().indexOf(label);
        keys.putIfAbsent("cli.port", "7000");
        List.of("cli.port", "metrics.port")
                .forEach(port -> keys.computeIfPresent(port, (key, first) -> countedUp(first, index)));
        keys.putAll(under(prefix(label), given));
        HeapShare.limits(Runtime.getRuntime().maxMemory(), labels().size()).forEach(keys::putIfAbsent);

        Map<String, String> variables = under(VARIABLE, keys);
        String onHalt = keys.getOrDefault(ON_HALT, "fail").strip();
        keys.keySet().removeIf(key -> key.startsWith(VARIABLE) || key.equals(ON_HALT));
        return new HostedPipeline(keys, variables, onHalt);
    }

    /** Port 0 is any free one, and what is no number is left for the daemon to refuse. */
    private static String countedUp(String port, int index) {
        return port.strip().matches("[1-9]\\d{0,4}") ? Integer.toString(Integer.parseInt(port.strip()) + index) : port;
    }

    private static Map<String, String> under(String prefix, Map<String, String> keys) {
        Map<String, String> found = new HashMap<>();
        keys.forEach((key, value) -> {
            if (key.startsWith(prefix)) {
                found.put(key.substring(prefix.length()), value);
            }
        });
        return found;
    }
}
