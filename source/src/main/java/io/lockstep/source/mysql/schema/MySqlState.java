package io.lockstep.source.mysql.schema;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.lockstep.model.Problem;
import io.lockstep.model.SourceState;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** What a feed remembers across restarts, as JSON, and the edits that have yet to be delivered with a position. */
public final class MySqlState {
    private static final ObjectMapper JSON = new ObjectMapper();

    private final Map<String, String> pages;
    private final Set<String> edited = new HashSet<>();

    public MySqlState(Map<String, String> saved) {
        pages = new HashMap<>(saved);
    }

    public <T> Optional<T> read(String key, Class<T> type) {
        String text = pages.get(key);
        try {
            return text == null ? Optional.empty() : Optional.of(JSON.readValue(text, type));
        } catch (JsonProcessingException e) {
            throw new Problem.Halt(
                    "The saved note '" + key + "' cannot be read. Run the version of Lockstep that wrote it, or set a"
                            + " new position.",
                    e);
        }
    }

    List<String> keys(String prefix) {
        return pages.keySet().stream().filter(key -> key.startsWith(prefix)).toList();
    }

    public void write(String key, Object value) {
        try {
            String text = JSON.writeValueAsString(value);
            if (!text.equals(pages.put(key, text))) {
                edited.add(key);
            }
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    public void erase(String key) {
        if (pages.remove(key) != null) {
            edited.add(key);
        }
    }

    public void eraseAll(String prefix) {
        keys(prefix).forEach(this::erase);
    }

    public SourceState takeEdits() {
        if (edited.isEmpty()) {
            return SourceState.NONE;
        }
        Map<String, String> written = new HashMap<>();
        Set<String> erased = new HashSet<>();
        for (String key : edited) {
            String text = pages.get(key);
            if (text == null) {
                erased.add(key);
            } else {
                written.put(key, text);
            }
        }
        edited.clear();
        return new SourceState(written, erased);
    }
}
