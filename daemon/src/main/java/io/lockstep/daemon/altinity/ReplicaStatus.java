package io.lockstep.daemon.altinity;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lockstep.config.Config;
import io.lockstep.config.Takeover;
import io.lockstep.daemon.http.Json;
import io.lockstep.engine.status.Status;
import io.lockstep.model.Position;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A pipeline's status in the terms of Altinity's offset table.
 *
 * @param sourceTime the source's time at the replica's position; null until that is known
 */
public record ReplicaStatus(
        String id,
        String key,
        String value,
        Instant at,
        @Nullable Instant sourceTime) {
    public static ReplicaStatus of(Config config, Status status) {
        Instant now = Instant.now();
        Duration lag = status.lag();
        Instant sourceTime = lag == null ? null : now.minus(lag);
        Map<String, Object> offset = new LinkedHashMap<>();
        if (sourceTime != null) {
            offset.put("ts_sec", sourceTime.getEpochSecond());
        }
        Position position = status.position();
        if (position != null) {
            Map<String, String> fields = position.fields();
            Stream.of("file", "gtids").filter(fields::containsKey).forEach(name -> offset.put(name, fields.get(name)));
            if (fields.containsKey("pos")) {
                offset.put("pos", Long.valueOf(fields.get("pos")));
            }
            if (fields.containsKey("lsn")) {
                Stream.of("lsn", "lsn_proc", "lsn_commit").forEach(name -> offset.put(name, lsn(fields)));
            }
        }
        Takeover takeover = config.takeover();
        String server = takeover == null ? Takeover.DEFAULT_TOPIC_PREFIX : takeover.topicPrefix();
        String key = Json.write(List.of(config.settings().name(), Map.of("server", server)));
        return new ReplicaStatus(
                UUID.nameUUIDFromBytes(key.getBytes(UTF_8)).toString(), key, Json.write(offset), now, sourceTime);
    }

    /** Debezium writes an LSN as one number. */
    private static long lsn(Map<String, String> fields) {
        String[] halves = fields.getOrDefault("lsn", "0").split("/");
        return halves.length == 1
                ? Long.parseLong(halves[0])
                : (Long.parseLong(halves[0], 16) << Integer.SIZE) | Long.parseLong(halves[1], 16);
    }
}
