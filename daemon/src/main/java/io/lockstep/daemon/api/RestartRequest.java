package io.lockstep.daemon.api;

import com.fasterxml.jackson.databind.JsonNode;
import io.lockstep.model.Problem;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The body of a restart. Only the position's form is read here; the source judges what it says.
 *
 * @param position an object of fields, or the text of a GTID set, of {@code FILE:OFFSET} or of an LSN
 */
public record RestartRequest(@Nullable JsonNode position, boolean acceptGap) {
    private static final Pattern FILE_AND_OFFSET = Pattern.compile("(.+\\.\\d+):(\\d+)");
    private static final Pattern LSN = Pattern.compile("\\p{XDigit}+/\\p{XDigit}+|\\d+");

    /** Empty if the restart is from the checkpoint. */
    Optional<Map<String, String>> fields() {
        if (position == null || position.isNull()) {
            return Optional.empty();
        }
        if (position.isObject() && !position.isEmpty()) {
            return Optional.of(ofObject(position));
        }
        if (position.isIntegralNumber()
                || (position.isTextual() && !position.asText().isBlank())) {
            return Optional.of(ofText(position.asText().strip()));
        }
        throw new Problem.Refusal("The position " + position + " is malformed. Give the object that the status"
                + " shows, a GTID set, FILE:OFFSET or an LSN.");
    }

    private static Map<String, String> ofObject(JsonNode position) {
        Map<String, String> fields = new HashMap<>();
        for (Map.Entry<String, JsonNode> field : position.properties()) {
            JsonNode value = field.getValue();
            if (value.isContainerNode() || value.isNull()) {
                throw new Problem.Refusal("The position's '" + field.getKey() + "' must be a text or a number.");
            }
            fields.put(field.getKey(), value.asText());
        }
        return fields;
    }

    private static Map<String, String> ofText(String text) {
        Matcher file = FILE_AND_OFFSET.matcher(text);
        if (file.matches()) {
            return Map.of("file", file.group(1), "pos", file.group(2));
        }
        return Map.of(LSN.matcher(text).matches() ? "lsn" : "gtids", text);
    }
}
