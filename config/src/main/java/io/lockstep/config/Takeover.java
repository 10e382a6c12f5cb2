package io.lockstep.config;

import io.lockstep.model.TableId;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Where Altinity's connector left its state.
 *
 * @param name the connector's, a part of its offset key; null where the configuration leaves it to the connector
 * @param topicPrefix the other part of that key
 * @param history unused for PostgreSQL
 * @param statusView whether the {@code show_replica_status} view is wanted
 */
public record Takeover(@Nullable String name, String topicPrefix, Store offsets, Store history, boolean statusView) {
    public static final String DEFAULT_TOPIC_PREFIX = "embeddedconnector";

    public sealed interface Store {}

    public record InTable(ClickHouseSettings server, TableId table) implements Store {}

    public record InFile(Path path) implements Store {}
}
