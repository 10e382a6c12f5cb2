package io.lockstep.source.postgres;

import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.lockstep.model.Notes;
import io.lockstep.model.Problem;
import java.io.UncheckedIOException;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Known tables as notes: one for each table, in JSON, under its OID. */
final class TableNotes {
    private static final String PREFIX = "table/";
    private static final ObjectMapper JSON = new ObjectMapper();

    static {
        // Field names would make up most of a note.
        for (Class<?> many : List.of(Table.Attribute.class, ValueType.class, Table.Part.class)) {
            JSON.configOverride(many).setFormat(JsonFormat.Value.forShape(JsonFormat.Shape.ARRAY));
        }
    }

    private TableNotes() {}

    static String key(long oid) {
        return PREFIX + oid;
    }

    static Notes of(Collection<Known> written, Collection<String> erased) {
        Map<String, String> notes = new HashMap<>();
        written.forEach(known -> notes.put(key(known.table().oid()), print(known)));
        return new Notes(
                notes,
                erased.stream()
                        .filter(key -> key.startsWith(PREFIX) && !notes.containsKey(key))
                        .collect(toSet()));
    }

    static String print(Object value) {
        try {
            return JSON.writeValueAsString(value);
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    static List<Known> read(Map<String, String> notes) {
        return new TreeMap<>(notes)
                .entrySet().stream()
                        .filter(note -> note.getKey().startsWith(PREFIX))
                        .map(note -> parse(note.getKey(), note.getValue(), Known.class))
                        .toList();
    }

    static <T> T parse(String key, String note, Class<T> type) {
        try {
            return JSON.readValue(note, type);
        } catch (JsonProcessingException e) {
            throw new Problem.Halt(
                    "The saved definition " + key + " cannot be read. Run the release that saved it, or remove the"
                            + " pipeline's state to copy everything again.",
                    e);
        }
    }
}
