package io.lockstep.model;

import java.util.Map;
import java.util.TreeMap;

/** An offset in the source's log, from which a stream resumes exactly. Only its source interprets the fields. */
public record Position(Map<String, String> fields) {
    public Position {
        fields = Map.copyOf(fields);
    }

    @Override
    public String toString() {
        return new TreeMap<>(fields).toString();
    }
}
