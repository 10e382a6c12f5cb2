package io.lockstep.source.postgres.catalog;

import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.lockstep.model.Problem;
import io.lockstep.model.SourceState;
import io.lockstep.source.postgres.value.PostgresType;
import java.io.UncheckedIOException;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Known tables as notes: one for each table, in JSON, under its OID. */
public final class PostgresState {
    private static final String PREFIX = "table/";
    private static final ObjectMapper JSON = new ObjectMapper();

    static {
        // Field names would make up most of a note.
        for (Class<?> many : List.of(PostgresTable.Attribute.class, PostgresType.class, PostgresTable.Part.class)) {
            JSON.configOverride(many).setFormat(JsonFormat.Value.forShape(JsonFormat.Shape.ARRAY));
        }
    }

    private PostgresState() {}

    public static String key(long oid) {
        return PREFIX + oid;
    }

    public static SourceState of(Collection<TrackedTable> written, Collection<String> erased) {
        Map<String, String> notes = new HashMap<>();
        written.forEach(known -> notes.put(key(known.table().oid()), print(known)));
        return new SourceState(
                notes,
                erased.stream()
                        .filter(key -> key.startsWith(PREFIX) && !notes.containsKey(key))
                        .collect(toSet()));
    }

    public static String print(Object value) {
        try {
            return JSON.writeValueAsString(value);
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static List<TrackedTable> read(Map<String, String> notes) {
        return new TreeMap<>(notes)
                .entrySet().stream()
                        .filter(note -> note.getKey().startsWith(PREFIX))
                        .map(note -> parse(note.getKey(), note.getValue(), TrackedTable.class))
                        .toList();
    }

    public static <T> T parse(String key, String note, Class<T> type) {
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
