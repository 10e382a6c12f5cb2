package io.lockstep.source.postgres;

import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.lockstep.model.Notes;
import io.lockstep.model.Problem;
import java.io.UncheckedIOException;
import java.util.ArrayList;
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
        try {
            for (Known known : written) {
                notes.put(key(known.table().oid()), JSON.writeValueAsString(known));
            }
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
        return new Notes(
                notes, erased.stream().filter(key -> !notes.containsKey(key)).collect(toSet()));
    }

    static List<Known> read(Map<String, String> notes) {
        List<Known> tables = new ArrayList<>();
        new TreeMap<>(notes).forEach((key, note) -> {
            try {
                if (key.startsWith(PREFIX)) {
                    tables.add(JSON.readValue(note, Known.class));
                }
            } catch (JsonProcessingException e) {
                throw new Problem.Halt(
                        "The saved definition " + key + " cannot be read. Run the release that saved it, or remove the"
                                + " pipeline's state to copy everything again.",
                        e);
            }
        });
        return tables;
    }
}
