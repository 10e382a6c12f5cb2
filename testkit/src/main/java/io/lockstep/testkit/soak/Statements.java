package io.lockstep.testkit.soak;

import static java.util.stream.Collectors.joining;

import io.lockstep.testkit.scenario.Flavor;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/**
 * Random SQL on two keyed tables, a keyless one and a chain of foreign keys. Values are few, so that rows collide. A
 * statement may break a constraint; that only rolls its transaction back.
 */
record Statements(Flavor flavor, Random random) {
    /** The tables that DDL changes. They begin with the same columns, and keep those. */
    static final List<String> CHANGING = List.of("east", "west", "keyless");

    static final int FIXED_COLUMNS = 3;

    private static final String KEYLESS = "keyless";
    private static final String COLUMNS = "id int NOT NULL, n int NOT NULL, note text";
    private static final int IDS = 200;
    private static final int FAMILIES = 20;

    /** One of {@link #CHANGING} as it is now: the columns that were added, and PostgreSQL's name for its key. */
    record Table(String name, List<String> added, String keyName) {}

    String keyedTables() {
        return keyed("east") + ";" + keyed("west");
    }

    String schema() {
        return keyedTables() + "; CREATE TABLE keyless (" + COLUMNS + ");"
                + flavor.pick("", "ALTER TABLE keyless REPLICA IDENTITY FULL;")
                + """
                CREATE TABLE parents (id int PRIMARY KEY);
                CREATE TABLE children (id int PRIMARY KEY, parent int NOT NULL,
                    FOREIGN KEY (parent) REFERENCES parents (id) ON DELETE CASCADE ON UPDATE CASCADE);
                CREATE TABLE toys (id int PRIMARY KEY, child int,
                    FOREIGN KEY (child) REFERENCES children (id) ON DELETE SET NULL ON UPDATE CASCADE);
                CREATE TABLE slow (id int PRIMARY KEY);
                """;
    }

    String rowChange(Table table) {
        int id = random.nextInt(IDS);
        String near = " WHERE id BETWEEN " + id + " AND " + (id + random.nextInt(8));
        return switch (random.nextInt(8)) {
            case 0, 1, 2 -> insert(table.name() + " (id, n, note)", "VALUES " + rows(table));
            case 3 -> "UPDATE " + table.name() + " SET n = n + 1" + near;
            case 4 ->
                "UPDATE " + table.name() + " SET " + (table.added().isEmpty() ? "note" : any(table.added())) + " = '"
                        + random.nextInt(100) + "'" + near;
            case 5 -> "UPDATE " + table.name() + " SET id = " + random.nextInt(2 * IDS) + " WHERE id = " + id;
            case 6 -> "UPDATE " + table.name() + " SET note = " + longText() + " WHERE id = " + id;
            default -> "DELETE FROM " + table.name() + near + flavor.pick(" LIMIT 3", "");
        };
    }

    String familyChange() {
        int parent = random.nextInt(FAMILIES);
        int child = random.nextInt(IDS);
        return switch (random.nextInt(10)) {
            case 0, 1 -> insert("parents", "VALUES (" + parent + ")");
            case 2, 3, 4 ->
                insert(
                        "children",
                        "SELECT (%d + id) %% %d, id FROM parents WHERE id >= %d".formatted(child, IDS, parent));
            case 5, 6 -> insert("toys", "SELECT id + %d, id FROM children WHERE parent = %d".formatted(child, parent));
            case 7 -> "DELETE FROM parents WHERE id = " + parent;
            case 8 -> "UPDATE parents SET id = " + random.nextInt(2 * FAMILIES) + " WHERE id = " + parent;
            default -> "UPDATE children SET id = id + " + IDS + " WHERE id = " + child;
        };
    }

    /** {@code fresh} is a column name that was never used. */
    List<String> schemaChange(Table table, String fresh) {
        String alter = "ALTER TABLE " + table.name();
        boolean keyed = !table.name().equals(KEYLESS);
        int kind = random.nextInt(10);
        if (kind == 0) {
            return List.of("TRUNCATE TABLE " + table.name());
        }
        if (kind == 1) {
            return flavor.pick(
                    List.of("RENAME TABLE east TO aside, west TO east, aside TO west"),
                    List.of(
                            "ALTER TABLE east RENAME TO aside",
                            "ALTER TABLE west RENAME TO east",
                            "ALTER TABLE aside RENAME TO west"));
        }
        if (kind == 2 && keyed) {
            return List.of("DROP TABLE " + table.name(), keyed(table.name()));
        }
        if (kind == 3 && keyed) {
            String drop = flavor.pick(" DROP PRIMARY KEY", " DROP CONSTRAINT " + table.keyName());
            return List.of(alter + drop + ", ADD PRIMARY KEY " + any(List.of("(id)", "(id, n)", "(n, id)")));
        }
        if (kind <= 5 || table.added().isEmpty()) {
            String computed = flavor.pick("", " DEFAULT (random() * 100)::int");
            return List.of(alter + " ADD COLUMN " + fresh + " int"
                    + any(List.of("", " DEFAULT 7", " NOT NULL DEFAULT 9", computed)));
        }
        String column = any(table.added());
        String type = any(List.of("bigint", "decimal(12, 2)", "smallint", "float8"));
        return List.of(alter
                + switch (kind) {
                    case 6 -> " RENAME COLUMN " + column + " TO " + fresh;
                    case 7 -> flavor.pick(" MODIFY " + column + " ", " ALTER " + column + " TYPE ") + type;
                    default -> " DROP COLUMN " + column;
                });
    }

    <T> T any(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    private String rows(Table table) {
        int ids = table.name().equals(KEYLESS) ? IDS / 4 : IDS;
        return IntStream.range(0, random.nextInt(1, 12))
                .mapToObj(row ->
                        "(%d, %d, %s)".formatted(random.nextInt(ids), random.nextInt(2), any(List.of("NULL", "'é'"))))
                .collect(joining(", "));
    }

    /** Long and irregular enough for PostgreSQL to store out of line, and so to leave out of its log when unchanged. */
    private String longText() {
        return random.longs(200).mapToObj(Long::toHexString).collect(joining("", "'", "'"));
    }

    private String insert(String target, String rows) {
        return flavor.pick("INSERT IGNORE INTO %s %s", "INSERT INTO %s %s ON CONFLICT DO NOTHING")
                .formatted(target, rows);
    }

    private static String keyed(String name) {
        return "CREATE TABLE IF NOT EXISTS " + name + " (" + COLUMNS + ", PRIMARY KEY (id))";
    }
}
