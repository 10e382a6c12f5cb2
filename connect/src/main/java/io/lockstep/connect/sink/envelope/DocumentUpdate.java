package io.lockstep.connect.sink.envelope;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.util.List;
import org.apache.kafka.connect.data.Struct;

/**
 * Applies MongoDB's description of an update to the document before it. A record has no new document with
 * {@code capture.mode=change_streams}, or if the document was deleted before Debezium looked it up.
 */
final class DocumentUpdate {
    private static final ObjectMapper JSON = new ObjectMapper();

    private DocumentUpdate() {}

    static byte[] apply(byte[] before, Struct description) {
        try {
            JsonNode document = JSON.readTree(before);
            for (Object cut : list(description, "truncatedArrays")) {
                JsonNode found = at(document, path(Structs.text((Struct) cut, "field")));
                while (found instanceof ArrayNode array && array.size() > Structs.number((Struct) cut, "size")) {
                    array.remove(array.size() - 1);
                }
            }
            for (Object removed : list(description, "removedFields")) {
                List<String> path = path((String) removed);
                if (at(document, path.subList(0, path.size() - 1)) instanceof ObjectNode parent) {
                    parent.remove(path.get(path.size() - 1));
                }
            }
            JSON.readTree(Structs.text(description, "updatedFields"))
                    .properties()
                    .forEach(field -> set(document, path(field.getKey()), field.getValue()));
            return JSON.writeValueAsBytes(document);
        } catch (IOException malformed) {
            throw new BadRecord(
                    "Its update, or the document in ClickHouse, is not JSON. Snapshot the collection again.",
                    malformed);
        }
    }

    private static List<?> list(Struct description, String name) {
        return Structs.get(description, name) instanceof List<?> list ? list : List.of();
    }

    private static List<String> path(String dotted) {
        return List.of(dotted.split("\\.", -1));
    }

    private static JsonNode at(JsonNode document, List<String> path) {
        JsonNode node = document;
        for (String step : path) {
            node = node.isArray() && step.matches("\\d{1,9}") ? node.path(Integer.parseInt(step)) : node.path(step);
        }
        return node;
    }

    private static void set(JsonNode parent, List<String> path, JsonNode value) {
        JsonNode child = value;
        if (path.size() > 1) {
            JsonNode present = at(parent, path.subList(0, 1));
            child = present.isContainerNode() ? present : JSON.createObjectNode();
            set(child, path.subList(1, path.size()), value);
        }
        if (parent instanceof ArrayNode array) {
            int index = Integer.parseInt(path.get(0));
            while (array.size() <= index) {
                array.addNull();
            }
            array.set(index, child);
        } else {
            ((ObjectNode) parent).set(path.get(0), child);
        }
    }
}
