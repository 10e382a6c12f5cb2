package io.lockstep.ddl;

import static io.lockstep.ddl.LiveCatalog.quoted;
import static io.lockstep.ddl.RandomColumns.split;
import static java.util.stream.Collectors.joining;

import io.lockstep.ddl.schema.MySqlColumn;
import io.lockstep.ddl.schema.MySqlForeignKey;
import io.lockstep.ddl.schema.MySqlIndex;
import io.lockstep.ddl.schema.MySqlPartitioning;
import io.lockstep.ddl.schema.MySqlSchema;
import io.lockstep.ddl.schema.MySqlTable;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Statements from templates, in which each {@code <hole>} is filled at random, mostly with what the schema has. */
final class RandomDdl {
    private static final Pattern HOLE = Pattern.compile("<(\\w+)>");
    private static final List<String> TABLES = split("t0|t1|app.t2|other.t0|`it's \\ ``t```");
    private static final List<String> NAMES = split(
            "a|b|c|d|e|f|A|`b_2`|date|comment|`key`|first|text|1st|größe|`a b`|`q'\"\\`|type|engine|serial|`primary`|after|charset");

    private static final List<String> CREATES = split("""
            CREATE TABLE <name> (a INT <primary>, b INT NOT NULL, c <type>, <new> <type>) <option>
            CREATE TABLE <name> (a INT NOT NULL, b INT NOT NULL, c VARCHAR(9), <key>, <key>) <option> <option>
            create table if not exists <name> (a int <primary>, b int, c <type>, <foreign>)
            CREATE TABLE <name> (a INT, b <type>, c DATE, d DATETIME, e TIMESTAMP NULL) <partitioning>
            CREATE TABLE <name> LIKE <table>|CREATE TABLE <name> (LIKE <table>)|CREATE TABLE <name> AS SELECT * FROM <table>""");

    private static final List<String> OTHERS = split("""
            DROP TABLE <table>|DROP TABLES IF EXISTS <name>, nothing CASCADE|TRUNCATE <table>|RENAME TABLE <table> TO <name>
            RENAME TABLE <table> TO spare, t1 TO <table>, spare TO t1|CREATE UNIQUE INDEX <new> USING BTREE ON <table> (<part>)
            CREATE INDEX <new> ON <table> (<part>, <part>) COMMENT 'x' LOCK = DEFAULT|DROP INDEX <index> ON <table>
            ALTER DATABASE other <charset>|ALTER SCHEMA DEFAULT <charset>|OPTIMIZE TABLE <table>|ALTER TABLE <table> <partitioning>
            ALTER TABLE <table> <clause> <partitioning>""");

    private static final List<String> PARTITION_COMMANDS = split("""
            DROP PARTITION <partition>|TRUNCATE PARTITION <partition>|TRUNCATE PARTITION <partition>, <partition>
            DROP PARTITION <partition>, <partition>|TRUNCATE PARTITION ALL|REMOVE PARTITIONING|COALESCE PARTITION 1
            ADD PARTITION (PARTITION p8 VALUES IN (255, -128))|ADD PARTITION (PARTITION p9 VALUES LESS THAN MAXVALUE)
            REORGANIZE PARTITION <partition> INTO (PARTITION p5 VALUES IN (1), PARTITION p6 VALUES IN (7, 12))
            REORGANIZE PARTITION p1, p2 INTO (PARTITION p1 VALUES LESS THAN (5), PARTITION p2 VALUES LESS THAN MAXVALUE)
            EXCHANGE PARTITION <partition> WITH TABLE <name>|REBUILD PARTITION ALL""");

    private static final List<String> CLAUSES = split("""
            ADD <new> <type> <place>|ADD COLUMN <new> <type> <place>|ADD COLUMN <new> <type>|ADD (<new> <type>, <new> <type>)
            MODIFY <retyped> <place>|MODIFY COLUMN <retyped>|MODIFY <retyped>|modify <retyped>|CHANGE <changed> <place>
            DROP <column>|DROP COLUMN <column>|DROP COLUMN <column> RESTRICT|RENAME COLUMN <column> TO <new>
            ALTER <column> SET DEFAULT 1|ALTER COLUMN <column> DROP DEFAULT|ALTER COLUMN <column> SET INVISIBLE
            ADD <key>|ADD <key>|ADD <foreign>|DROP PRIMARY KEY|DROP INDEX <index>|DROP KEY <index>|RENAME INDEX <index> TO <new>
            DROP FOREIGN KEY <constraint>|DROP CONSTRAINT <constraint>|DROP CONSTRAINT <index>|ALTER INDEX <index> VISIBLE
            <option>|CONVERT TO <charset>|RENAME TO <name>|ALGORITHM = COPY|FORCE|ORDER BY <column>""");

    private static final List<String> KEYS = split("""
            PRIMARY KEY (<part>)|CONSTRAINT <new> PRIMARY KEY USING BTREE (<part>, <part>)|UNIQUE (<part>)|UNIQUE KEY <new> (<part>)
            CONSTRAINT <new> UNIQUE (<part>, <part>)|CONSTRAINT UNIQUE INDEX (<part>) INVISIBLE|CONSTRAINT <new> UNIQUE <new> (<part>)
            KEY (<part>)|INDEX <new> (<part>, <part>) KEY_BLOCK_SIZE = 1|INDEX ((<column> + 1))|UNIQUE (<part>, (<column> + 1))
            KEY <new> TYPE BTREE (<part>)|CHECK (<column> IS NULL OR TRUE)""");

    private static final List<String> FOREIGN_KEYS = split("""
            FOREIGN KEY (<column>) REFERENCES <name> (a) <rules>|FOREIGN KEY (b) REFERENCES <table> (A) <rules>
            CONSTRAINT <new> FOREIGN KEY (b) REFERENCES t0 (a) MATCH SIMPLE <rules>|FOREIGN KEY <new> (b) REFERENCES t1 (a) <rules>
            CONSTRAINT <new> FOREIGN KEY <new> (a) REFERENCES <name> (a) <rules>|CONSTRAINT FOREIGN KEY (a) REFERENCES t0 (a)""");

    private static final List<String> RULES = split("""
            |ON DELETE CASCADE|ON UPDATE CASCADE ON DELETE SET NULL|ON DELETE RESTRICT ON UPDATE NO ACTION|on update set null""");

    private static final List<String> OPTIONS = split("""
            ||<charset>|DEFAULT <charset>|COLLATE = latin1_bin|ENGINE InnoDB|ENGINE = 'MyISAM'|COMMENT = 'DROP a'|AUTO_INCREMENT 9
            ROW_FORMAT = COMPACT|STATS_PERSISTENT = DEFAULT|DEFAULT COLLATE utf8mb4_bin""");

    private static final List<String> PARTITIONINGS = split("""
            PARTITION BY RANGE (a) (PARTITION p0 VALUES LESS THAN (-1), PARTITION p1 VALUES LESS THAN (3), <rest>)
            PARTITION BY RANGE COLUMNS (a) (PARTITION p0 VALUES LESS THAN (1), PARTITION p1 VALUES LESS THAN (255))
            PARTITION BY RANGE (a) SUBPARTITION BY HASH (a) SUBPARTITIONS 2 (PARTITION p1 VALUES LESS THAN (1 + 1), <rest>)
            PARTITION BY LIST (a) (PARTITION p0 VALUES IN (0, NULL), PARTITION p1 VALUES IN (1, 2, -1), PARTITION p2 VALUES IN (7, 12))
            PARTITION BY RANGE (YEAR(c)) (PARTITION p0 VALUES LESS THAN (2000), PARTITION p1 VALUES LESS THAN (2021), <rest>)
            PARTITION BY RANGE (TO_DAYS(d)) (PARTITION p1 VALUES LESS THAN (TO_DAYS('2020-01-03')), <rest>)
            PARTITION BY RANGE COLUMNS (c) (PARTITION p1 VALUES LESS THAN ('2020-03-04'), PARTITION p2 VALUES LESS THAN (MAXVALUE))
            PARTITION BY RANGE COLUMNS (d) (PARTITION p0 VALUES LESS THAN ('2020-01-02'), PARTITION p1 VALUES LESS THAN ('2022-01-01'))
            PARTITION BY RANGE (UNIX_TIMESTAMP(e)) (PARTITION p1 VALUES LESS THAN (1600000000), <rest>)
            PARTITION BY LIST (YEAR(d)) (PARTITION p0 VALUES IN (2020), PARTITION p1 VALUES IN (2021, 2022))
            PARTITION BY LINEAR HASH (a) PARTITIONS 3|PARTITION BY KEY ALGORITHM = 2 (a) PARTITIONS 2""");

    private static final List<String> SETTINGS = split("""
            sql_mode = DEFAULT|sql_mode = DEFAULT|sql_mode = ''|sql_mode = 'NO_ZERO_IN_DATE,NO_ZERO_DATE'|sql_mode = 'ANSI'
            sql_mode = 'NO_BACKSLASH_ESCAPES,STRICT_ALL_TABLES'|sql_mode = 'PAD_CHAR_TO_FULL_LENGTH,ALLOW_INVALID_DATES'
            time_zone = '+09:00'|time_zone = '-03:30'|explicit_defaults_for_timestamp = OFF|explicit_defaults_for_timestamp = ON
            foreign_key_checks = 0|foreign_key_checks = 1|sql_generate_invisible_primary_key = ON
            sql_generate_invisible_primary_key = OFF|default_collation_for_utf8mb4 = utf8mb4_general_ci""");

    private final RandomColumns random;
    private MySqlTable table;

    RandomDdl(long seed) {
        random = new RandomColumns(new Random(seed));
    }

    String statement(MySqlSchema schema) {
        List<MySqlTable> tables = schema.tables().values().stream()
                .sorted(Comparator.comparing(each -> each.id().toString()))
                .toList();
        table = tables.isEmpty() ? null : random.pick(tables);
        if (table == null || random.chance(tables.size() < 3 ? 2 : 15)) {
            return fill(table == null ? CREATES.subList(0, 1) : CREATES);
        }
        if (table.partitioning() != null && random.chance(2)) {
            return fill(List.of("ALTER TABLE <table> " + random.pick(PARTITION_COMMANDS)));
        }
        if (table.columns().size() > 9) {
            return fill(split("DROP TABLE <table>|ALTER TABLE <table> DROP <column>, DROP <column>"));
        }
        return fill(
                random.chance(6)
                        ? OTHERS
                        : split(
                                "ALTER TABLE <table> <clause>|ALTER TABLE <table> <clause>|alter /* , */ table <table> <clause>, <clause>"
                                        + "|ALTER TABLE <table> <clause>, <clause>, <clause>"));
    }

    String setting() {
        return "SET SESSION " + random.pick(SETTINGS);
    }

    String insert(MySqlTable into) {
        List<MySqlColumn> columns =
                into.columns().stream().filter(column -> !column.generated()).toList();
        return "INSERT IGNORE INTO " + quoted(into.id())
                + columns.stream().map(column -> quoted(column.name())).collect(joining(", ", " (", ") VALUES "))
                + Stream.generate(() -> columns.stream().map(random::value).collect(joining(", ", "(", ")")))
                        .limit(4)
                        .collect(joining(", "));
    }

    private String fill(List<String> templates) {
        return HOLE.matcher(random.pick(templates))
                .replaceAll(hole -> Matcher.quoteReplacement(filling(hole.group(1))));
    }

    private String filling(String hole) {
        MySqlColumn column = table == null ? null : random.pick(table.columns());
        String name = column == null
                ? "a"
                : quoted(random.chance(8) ? column.name().toUpperCase(Locale.ROOT) : column.name());
        String input =
                table == null ? null : quoted(random.pick(table.columns()).name());
        return switch (hole) {
            case "table" -> table == null ? "t0" : quoted(table.id());
            case "name" -> random.pick(TABLES);
            case "new" -> random.pick(NAMES);
            case "column" -> name;
            case "part" -> random.pick(List.of("a", "b", name, name, name + " DESC", name + "(2)"));
            case "type" -> random.definition(null, input);
            case "retyped" -> name + " " + random.definition(column, input);
            case "changed" -> name + " " + random.pick(NAMES) + " " + random.definition(column, input);
            case "place" -> fill(split("||FIRST|AFTER <column>"));
            case "primary" -> random.pick(List.of("PRIMARY KEY", "PRIMARY KEY", "NOT NULL UNIQUE", ""));
            case "index" -> existing(table.indexes().stream().map(MySqlIndex::name));
            case "constraint" -> existing(table.foreignKeys().stream().map(MySqlForeignKey::name));
            case "partition" ->
                existing(table.partitioning().partitions().stream().map(MySqlPartitioning.Partition::name));
            case "rest" -> "PARTITION p2 VALUES LESS THAN MAXVALUE";
            case "charset" -> random.pick(RandomColumns.CHARSETS);
            case "clause" -> fill(CLAUSES);
            case "key" -> fill(KEYS);
            case "foreign" -> fill(FOREIGN_KEYS);
            case "rules" -> fill(RULES);
            case "option" -> fill(OPTIONS);
            case "partitioning" -> fill(PARTITIONINGS);
            default -> throw new IllegalArgumentException(hole);
        };
    }

    private String existing(Stream<String> names) {
        List<String> sorted = names.sorted().toList();
        return quoted(sorted.isEmpty() ? "none" : random.pick(sorted));
    }
}
