package io.lockstep.connect.sink;

import static java.util.stream.Collectors.joining;

import io.lockstep.connect.PluginVersion;
import io.lockstep.connect.sink.table.SinkSettings;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.common.config.Config;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigValue;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.sink.SinkConnector;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps ClickHouse equal to the sources behind stock Debezium's topics. Connect spreads the partitions over its tasks. */
public final class LockstepSinkConnector extends SinkConnector {
    private static final Logger LOG = LoggerFactory.getLogger(LockstepSinkConnector.class);

    private Map<String, String> config = Map.of();

    /** Throws with all that is wrong. */
    static SinkSettings read(Map<String, String> config) {
        SinkSettings settings = new SinkSettings(config);
        if (!settings.errors().isEmpty()) {
            throw new ConnectException(settings.errors().values().stream()
                    .flatMap(List::stream)
                    .collect(joining("\n  ", "The sink's configuration cannot be used:\n  ", "")));
        }
        return settings;
    }

    @Override
    public String version() {
        return PluginVersion.get();
    }

    @Override
    public void start(Map<String, String> given) {
        read(given).warnings().forEach(warning -> LOG.warn("{}", warning));
        config = given;
    }

    @Override
    public Class<? extends Task> taskClass() {
        return LockstepSinkTask.class;
    }

    @Override
    public List<Map<String, String>> taskConfigs(int maxTasks) {
        return Collections.nCopies(maxTasks, config);
    }

    @Override
    public void stop() {}

    /** The main keys, for a form to show. All are text here, since {@link SinkSettings} checks them. */
    @Override
    public ConfigDef config() {
        ConfigDef keys = new ConfigDef()
                .define(
                        "clickhouse.server.url",
                        ConfigDef.Type.STRING,
                        null,
                        ConfigDef.Importance.HIGH,
                        "ClickHouse's host name, or http(s)://host:port.")
                .define(
                        "clickhouse.server.password",
                        ConfigDef.Type.PASSWORD,
                        null,
                        ConfigDef.Importance.HIGH,
                        "The user's password.");
        new TreeMap<>(Map.of(
                        "clickhouse.server.port",
                        "Its HTTP port: 8123 by default, or 8443 with TLS.",
                        "clickhouse.server.user",
                        "The user to write as.",
                        "clickhouse.database.override.map",
                        "Other names for databases, as source:replica,source:replica.",
                        SinkSettings.TOPIC_TABLES,
                        "Other names for tables, as topic:table,topic:table.",
                        SinkSettings.PLACEHOLDER,
                        "What Debezium has under this key, if that is not its default.",
                        SinkSettings.PATIENCE,
                        "How long a record waits for one that it builds on. Five minutes by default."))
                .forEach((key, meaning) ->
                        keys.define(key, ConfigDef.Type.STRING, null, ConfigDef.Importance.MEDIUM, meaning));
        return keys;
    }

    @Override
    public Config validate(Map<String, String> given) {
        Map<String, ConfigValue> values = new TreeMap<>(config().validateAll(given));
        new SinkSettings(given)
                .errors()
                .forEach((key, errors) ->
                        errors.forEach(values.computeIfAbsent(key, ConfigValue::new)::addErrorMessage));
        return new Config(List.copyOf(values.values()));
    }
}
