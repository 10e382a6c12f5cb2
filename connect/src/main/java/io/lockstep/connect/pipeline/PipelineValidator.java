package io.lockstep.connect.pipeline;

import io.lockstep.config.Config;
import io.lockstep.config.load.ConfigLoader;
import io.lockstep.model.Problem;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Finds all that is wrong with a connector's keys, without a connection to any server. */
final class PipelineValidator {
    private static final String LABEL = "[\\p{L}\\p{N}_-]+";

    private final PipelineList list;
    private final Map<String, Set<String>> errors = new TreeMap<>();
    private final Set<String> names = new HashSet<>();
    private final Map<Integer, String> portOwners = new HashMap<>();

    private PipelineValidator(PipelineList list) {
        this.list = list;
    }

    /** The messages, by the key that is to be set or corrected. */
    static Map<String, Set<String>> errors(PipelineList list) {
        PipelineValidator validator = new PipelineValidator(list);
        validator.checkList();
        list.labels().stream().distinct().forEach(validator::checkPipeline);
        return validator.errors;
    }

    static String tooFewTasks(PipelineList list) {
        return "Each pipeline needs a task. Set tasks.max to " + list.labels().size() + " or more.";
    }

    private void checkList() {
        List<String> labels = list.labels();
        if (Set.copyOf(labels).size() < labels.size()
                || !labels.stream().allMatch(label -> label.isEmpty() || label.matches(LABEL))) {
            add(
                    PipelineList.LIST,
                    "pipelines must be different names of letters, digits, _ and -, with commas between.");
        }
        String tasks = list.given().getOrDefault("tasks.max", "1").strip();
        if (tasks.matches("\\d{1,9}") && Integer.parseInt(tasks) < labels.size()) {
            add("tasks.max", tooFewTasks(list));
        }
        for (String key : list.given().keySet()) {
            if (key.startsWith(PipelineList.LIST + ".")
                    && labels.stream().map(PipelineList::prefix).noneMatch(key::startsWith)) {
                // The rest of the key may be a salt.
                String label = key.split("\\.", -1)[1];
                add(
                        PipelineList.LIST,
                        "Keys begin with pipelines." + label + ", but that is not of the form"
                                + " pipelines.NAME.KEY with a NAME that pipelines lists. Add the name, or remove the keys.");
            }
        }
    }

    private void checkPipeline(String label) {
        HostedPipeline pipeline = list.pipeline(label);
        if (!pipeline.onHalt().matches("(?i)fail|wait")) {
            add(label, PipelineList.ON_HALT, "on.halt must be one of fail, wait.");
        }
        if (!names.add(pipeline.name())) {
            add(label, "name", "Two pipelines are named " + pipeline.name() + ". Give each its own name.");
        }
        try {
            Config config = ConfigLoader.fromConnector(pipeline.keys(), pipeline.variables());
            claimPort(label, "cli.port", config.service().port());
            claimPort(label, "metrics.port", config.service().metricsPort());
        } catch (Problem.Refusal refusal) {
            // Under its heading, the refusal has a line for each error, which begins with the key.
            String.valueOf(refusal.getMessage())
                    .lines()
                    .skip(1)
                    .map(String::strip)
                    .filter(error -> !error.startsWith("(warning)"))
                    .forEach(error -> add(label, error.split(" ", 2)[0], error));
        }
    }

    private void claimPort(String label, String key, @Nullable Integer port) {
        String owner = port == null || port == 0 ? null : portOwners.putIfAbsent(port, label);
        if (owner != null) {
            add(
                    label,
                    key,
                    "Port " + port + " is also that of " + owner + ", which may run on the same worker."
                            + " Choose another. A port that is set for all pipelines counts up by one for each.");
        }
    }

    /** A key that all pipelines share is reported once. */
    private void add(String label, String key, String error) {
        String own = PipelineList.prefix(label) + key;
        boolean shared = label.isEmpty()
                || (list.given().containsKey(key) && !list.given().containsKey(own));
        add(shared ? key : own, error);
    }

    private void add(String key, String error) {
        errors.computeIfAbsent(key, absent -> new LinkedHashSet<>()).add(error);
    }
}
