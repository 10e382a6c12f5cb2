package io.lockstep.writer.table;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.lockstep.model.Shaping;
import io.lockstep.model.TableSchema;
import io.lockstep.writer.type.ReplicaColumn;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;

/**
 * Records how a table's rows are shaped, in the comment of its delete column. A table may outlive its saved state, and
 * must then be neither taken as shaped when it is not, nor have its hashes hashed again.
 */
public final class ShapingComment {
    private static final String PREFIX = "Shaped by Lockstep: ";

    private ShapingComment() {}

    /** Empty where nothing is hidden. */
    public static String of(Shaping shaping) {
        return shaping.hidesAny()
                ? new TreeMap<>(shaping.masks())
                        .entrySet().stream()
                                .map(mask -> "&" + URLEncoder.encode(mask.getKey(), UTF_8) + "=" + mask.getValue())
                                .collect(joining("", PREFIX + shaping.filter(), ""))
                : "";
    }

    /** Whether the column has such a comment. */
    public static boolean isOn(ReplicaColumn column) {
        return column.comment().startsWith(PREFIX);
    }

    /** What the table's rows have had. It equals the schema's shaping unless they must be shaped anew. */
    public static Shaping read(ReplicaTable table, TableSchema schema) {
        String[] parts = table.columns().stream()
                .filter(ShapingComment::isOn)
                .map(column -> column.comment().substring(PREFIX.length()))
                .findFirst()
                .orElse("")
                .split("&", -1);
        Map<String, String> masks = new HashMap<>(schema.shaping().masks());
        masks.keySet().removeIf(name -> table.column(name).isPresent());
        for (int i = 1; i < parts.length; i++) {
            String[] mask = parts[i].split("=", 2);
            masks.put(URLDecoder.decode(mask[0], UTF_8), mask[mask.length - 1]);
        }
        masks.keySet().retainAll(schema.names());
        return new Shaping(parts[0], masks, schema.shaping().named());
    }
}
