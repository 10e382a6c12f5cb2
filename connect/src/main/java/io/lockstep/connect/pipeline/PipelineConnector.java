package io.lockstep.connect.pipeline;

import io.lockstep.connect.PluginVersion;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.Config;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.Importance;
import org.apache.kafka.common.config.ConfigValue;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.source.SourceConnector;

/** Runs one pipeline per task. It is a source connector since those need no topic; it gives Kafka no record. */
public final class PipelineConnector extends SourceConnector {
    private PipelineList pipelines = new PipelineList(Map.of());

    @Override
    public String version() {
        return PluginVersion.get();
    }

    @Override
    public ConfigDef config() {
        return new ConfigDef()
                .define(
                        PipelineList.LIST,
                        ConfigDef.Type.LIST,
                        "",
                        Importance.HIGH,
                        "The names of the pipelines. Every key of the daemon applies to them all, and"
                                + " pipelines.NAME.KEY to one. Without it, one pipeline has the connector's name.")
                .define(
                        PipelineList.ON_HALT,
                        ConfigDef.Type.STRING,
                        "fail",
                        Importance.LOW,
                        "fail: a halt fails the task. wait: the task goes on, and the control port takes commands.");
    }

    @Override
    public Config validate(Map<String, String> keys) {
        Map<String, ConfigValue> values = new LinkedHashMap<>(config().validateAll(keys));
        PipelineValidator.errors(new PipelineList(keys))
                .forEach((key, errors) ->
                        errors.forEach(values.computeIfAbsent(key, ConfigValue::new)::addErrorMessage));
        return new Config(List.copyOf(values.values()));
    }

    @Override
    public void start(Map<String, String> keys) {
        pipelines = new PipelineList(keys);
    }

    @Override
    public Class<PipelineTask> taskClass() {
        return PipelineTask.class;
    }

    @Override
    public List<Map<String, String>> taskConfigs(int maxTasks) {
        if (pipelines.labels().size() > maxTasks) {
            throw new ConnectException(PipelineValidator.tooFewTasks(pipelines));
        }
        return pipelines.labels().stream().map(pipelines::taskConfig).toList();
    }

    @Override
    public void stop() {}
}
