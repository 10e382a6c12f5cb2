package io.lockstep.source.mysql.schema;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.lockstep.ddl.schema.MySqlTable;
import io.lockstep.model.Problem;
import io.lockstep.model.SourceState;
import java.io.UncheckedIOException;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The source state, as JSON values under keys, and the edits that have yet to be delivered with a position. */
public final class MySqlState {
    private static final ObjectMapper JSON = new ObjectMapper().addMixIn(MySqlTable.class, StoredTable.class);

    /** Only a system-versioned table has this field. */
    private interface StoredTable {
        @SuppressWarnings("UnusedMethod") // Jackson reads its annotation.
        @JsonInclude(JsonInclude.Include.NON_NULL)
        String rowEnd();
    }

    private final Map<String, String> values;
    private final Map<String, String> written = new HashMap<>();
    private final Set<String> erased = new HashSet<>();

    public MySqlState(Map<String, String> saved) {
        values = new HashMap<>(saved);
    }

    public <T> Optional<T> read(String key, Class<T> type) {
        String text = values.get(key);
        try {
            return text == null ? Optional.empty() : Optional.of(JSON.readValue(text, type));
        } catch (JsonProcessingException e) {
            throw new Problem.Halt(
                    "The saved source state '" + key + "' cannot be read. Run the version of Lockstep that wrote it,"
                            + " or set a new position.",
                    e);
        }
    }

    public List<String> keys(String prefix) {
        return values.keySet().stream().filter(key -> key.startsWith(prefix)).toList();
    }

    public void write(String key, Object value) {
        try {
            String text = JSON.writeValueAsString(value);
            if (!text.equals(values.put(key, text))) {
                written.put(key, text);
                erased.remove(key);
            }
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    void writeUnlessEmpty(String key, Collection<?> value) {
        if (value.isEmpty()) {
            erase(key);
        } else {
            write(key, value);
        }
    }

    public void erase(String key) {
        if (values.remove(key) != null) {
            written.remove(key);
            erased.add(key);
        }
    }

    public SourceState takeEdits() {
        if (written.isEmpty() && erased.isEmpty()) {
            return SourceState.NONE;
        }
        SourceState edits = new SourceState(Map.copyOf(written), Set.copyOf(erased));
        written.clear();
        erased.clear();
        return edits;
    }
}
