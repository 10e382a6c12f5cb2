package io.lockstep.ddl.schema;

import java.util.List;

/**
 * An index. Plain ones count too, since their names decide what MySQL calls the next unique key.
 *
 * @param name {@code PRIMARY} for the primary key
 * @param columns in the letter case that the table has; {@link #EXPRESSION} for a functional part
 */
public record MySqlIndex(String name, boolean unique, List<String> columns, Origin origin) {
    public static final String PRIMARY = "PRIMARY";
    public static final String EXPRESSION = "";

    public MySqlIndex {
        columns = List.copyOf(columns);
    }

    /** From the catalog. */
    public MySqlIndex(String name, boolean unique, List<String> columns) {
        this(name, unique, columns, Origin.UNKNOWN);
    }

    /** MySQL drops an index that it made for a foreign key as soon as another can serve, which frees its name. */
    public enum Origin {
        DECLARED,
        IMPLICIT,
        UNKNOWN
    }

    public boolean isCalled(String other) {
        return name.equalsIgnoreCase(other);
    }

    public boolean primary() {
        return name.equals(PRIMARY);
    }
}
