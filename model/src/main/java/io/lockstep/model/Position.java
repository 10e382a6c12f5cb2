package io.lockstep.model;

import java.util.Map;
import java.util.TreeMap;

/** A place in the source's log from which a feed resumes exactly. Only its source interprets the fields. */
public record Position(Map<String, String> fields) {
    public Position {
        fields = Map.copyOf(fields);
    }

    @Override
    public String toString() {
        return new TreeMap<>(fields).toString();
    }
}
