package io.lockstep.model;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * Edits to the key-value state that a source keeps across restarts, such as its schema history. They are saved
 * atomically with the position that they come with.
 */
public record SourceState(Map<String, String> written, Set<String> erased) {
    public static final SourceState NONE = new SourceState(Map.of(), Set.of());

    public boolean isEmpty() {
        return written.isEmpty() && erased.isEmpty();
    }

    /** These edits, and then the others. */
    public SourceState and(SourceState later) {
        Map<String, String> allWritten = new HashMap<>(written);
        allWritten.keySet().removeAll(later.erased);
        allWritten.putAll(later.written);
        Set<String> allErased = new HashSet<>(erased);
        allErased.addAll(later.erased);
        allErased.removeAll(allWritten.keySet());
        return new SourceState(allWritten, allErased);
    }
}
