package io.lockstep.telemetry.store;

import static io.lockstep.writer.sql.Sql.identifier;
import static io.lockstep.writer.sql.Sql.literal;
import static io.lockstep.writer.sql.Sql.quote;

import io.lockstep.model.TableId;
import io.lockstep.telemetry.block.BadBlock;
import java.util.Map;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The SQL that inserts a block with no value changed. Left alone, ClickHouse would round a float or wrap an integer. */
final class BlockInsert {
    private static final Pattern WRAPPER =
            Pattern.compile("(?:LowCardinality|Nullable)\\(([^()]*(?:\\([^()]*\\))?)\\)");
    private static final Pattern TIME = Pattern.compile("DateTime64\\((\\d).*");
    private static final String INTEGER = "U?Int\\d+";

    private BlockInsert() {}

    /** What follows INSERT INTO. Both maps give types by name; a column that the table lacks will get the block's. */
    static String of(TableId table, Map<String, String> block, Map<String, String> columns) {
        StringJoiner names = new StringJoiner(", ", quote(table) + " (", ")");
        StringJoiner values = new StringJoiner(", ");
        StringJoiner structure = new StringJoiner(", ");
        boolean casts = false;
        for (Map.Entry<String, String> column : block.entrySet()) {
            String name = identifier(column.getKey());
            String stored = columns.getOrDefault(column.getKey(), column.getValue());
            String from = bare(column.getValue());
            String to = bare(stored);
            names.add(name);
            if (holdsAll(from, to)) {
                values.add(name);
                // As NULL, a missing time reaches the column's default.
                structure.add(name + " " + (TIME.matcher(to).matches() ? "Nullable(" + to + ")" : stored));
            } else if (from.matches(INTEGER) && to.matches(INTEGER + "|String")) {
                casts = true;
                values.add("accurateCast(" + name + ", " + literal("Nullable(" + to + ")") + ")");
                structure.add(name + " Nullable(" + from + ")");
            } else {
                throw new BadBlock("The block's column " + column.getKey() + " is " + from + ", which " + table
                        + " cannot keep exactly as " + to + ". Send it as that type.");
            }
        }
        return names + (casts ? " SELECT " + values + " FROM input(" + literal(structure.toString()) + ")" : "");
    }

    /** Whether ClickHouse keeps each value as it is, or else refuses it. */
    private static boolean holdsAll(String from, String to) {
        Matcher fromTime = TIME.matcher(from);
        Matcher toTime = TIME.matcher(to);
        if (fromTime.matches() && toTime.matches()) {
            return fromTime.group(1).compareTo(toTime.group(1)) <= 0;
        }
        return from.equals(to)
                || from.equals(to.replaceAll("FixedString\\(\\d+\\)", "String"))
                || (from.equals("Bool") && to.equals("UInt8"))
                || (from.equals("Float32") && to.equals("Float64"));
    }

    private static String bare(String type) {
        if (!type.endsWith(")")) {
            return type;
        }
        Matcher wrapper = WRAPPER.matcher(type);
        return wrapper.find() ? bare(wrapper.replaceAll("$1")) : type;
    }
}
