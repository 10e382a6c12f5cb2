package io.lockstep.connect.sink.envelope;

import java.util.List;
import java.util.Map;

/**
 * Something that happens to a whole table. The names of the components and kinds are stored.
 *
 * @param to the table's name afterwards
 * @param renames from a column's old name to its new one
 * @param dropped the columns that go, by their old names
 */
public record TableAction(
        Kind kind, CapturedName table, CapturedName to, Map<String, String> renames, List<String> dropped) {
    public enum Kind {
        TRUNCATE,
        DROP,
        RENAME,
        /** Columns are renamed or dropped. */
        COLUMNS,
        /** Rows come or go with no record of their own, as with a dropped partition. */
        UNLOGGED,
        /** The sink copies the replica table into one with other types or another key. */
        REBUILD
    }

    public TableAction(Kind kind, CapturedName table) {
        this(kind, table, table, Map.of(), List.of());
    }

    public boolean touches(CapturedName name) {
        return table.covers(name) || to.equals(name);
    }

    /** DDL may spell a column's name in any case. */
    public boolean drops(String column) {
        return dropped.stream().anyMatch(column::equalsIgnoreCase);
    }

    public String newName(String column) {
        return renames.entrySet().stream()
                .filter(rename -> rename.getKey().equalsIgnoreCase(column))
                .map(Map.Entry::getValue)
                .findFirst()
                .orElse(column);
    }
}
