package io.lockstep.ddl.schema;

import io.lockstep.ddl.lex.TokenCursor;
import io.lockstep.model.ColumnType;
import io.lockstep.model.Problem;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A column as MySQL defines it.
 *
 * @param dataType as in {@code information_schema.COLUMNS.DATA_TYPE}
 * @param unsigned as declared; BIT and YEAR never are
 * @param length characters of CHAR and VARCHAR, bytes of BINARY and VARBINARY, bits of BIT, dimensions of VECTOR, the
 *     precision of DECIMAL, M of FLOAT(M,D) and DOUBLE(M,D), 2 for MariaDB's YEAR(2); otherwise 0
 * @param scale digits after the point, of a number or of a second
 * @param collation null unless the column is CHAR, VARCHAR, TEXT, or an ENUM or SET of characters
 * @param labels of ENUM and SET, in order
 */
public record MySqlColumn(
        String name,
        String dataType,
        boolean unsigned,
        int length,
        int scale,
        @Nullable String collation,
        List<String> labels,
        boolean nullable,
        boolean generated,
        boolean autoIncrement,
        boolean invisible) {
    private static final Pattern COLUMN_TYPE =
            Pattern.compile("(\\w+)(?:\\((.*)\\))?([ \\w]*)(?:/\\*.*\\*/)?", Pattern.DOTALL);
    private static final Set<String> SIZED =
            Set.of("char", "varchar", "binary", "varbinary", "bit", "vector", "decimal", "float", "double");
    public static final Set<String> TYPES_WITH_SECONDS = Set.of("time", "datetime", "timestamp");

    public MySqlColumn {
        labels = List.copyOf(labels);
    }

    /** From COLUMN_NAME, COLUMN_TYPE, COLLATION_NAME, IS_NULLABLE and EXTRA of {@code information_schema.COLUMNS}. */
    public static MySqlColumn fromCatalog(
            String name, String columnType, @Nullable String collation, boolean nullable, String extra) {
        Matcher parts = COLUMN_TYPE.matcher(columnType);
        if (!parts.matches()) {
            throw new Problem.Halt("Column " + name + " has the unknown type " + columnType + ". Exclude its table.");
        }
        String type = parts.group(1).toLowerCase(Locale.ROOT).replace("geometrycollection", "geomcollection");
        String arguments = parts.group(2) == null ? "0" : parts.group(2);
        boolean labelled = type.equals("enum") || type.equals("set");
        String[] numbers = ((labelled ? "0" : arguments) + ",0").split(",", -1);
        return new MySqlColumn(
                name,
                type,
                parts.group(3).contains("unsigned"),
                SIZED.contains(type) || columnType.equals("year(2)") ? Integer.parseInt(numbers[0]) : 0,
                Integer.parseInt(numbers[TYPES_WITH_SECONDS.contains(type) ? 0 : 1]),
                collation == null ? null : Charsets.canonical(collation),
                labelled ? TokenCursor.over(arguments).list(list -> list.next().text()) : List.of(),
                nullable,
                extra.contains("VIRTUAL GENERATED") || extra.contains("STORED GENERATED"),
                extra.contains("auto_increment"),
                extra.contains("INVISIBLE"));
    }

    /** MySQL's name of the character set; {@code binary} where there is no collation. */
    public String charset() {
        return collation == null ? Charsets.BINARY : Charsets.of(collation);
    }

    /** TIME is text as MySQL prints it, with {@link #scale} fraction digits. */
    public ColumnType type() {
        return switch (dataType) {
            case "tinyint" -> new ColumnType.Int(8, !unsigned);
            case "smallint" -> new ColumnType.Int(16, !unsigned);
            case "mediumint", "int" -> new ColumnType.Int(32, !unsigned);
            case "bigint" -> new ColumnType.Int(64, !unsigned);
            case "bit" -> new ColumnType.Int(length <= 8 ? 8 : Integer.highestOneBit(length - 1) * 2, false);
            case "year" -> new ColumnType.Int(16, false);
            case "float" -> new ColumnType.Real(32);
            case "double" -> new ColumnType.Real(64);
            case "decimal" -> new ColumnType.Decimal(length, scale);
            case "date" -> new ColumnType.Date(false);
            case "datetime" -> new ColumnType.Timestamp(scale, false);
            case "timestamp" -> new ColumnType.Timestamp(scale, true);
            case "enum" -> new ColumnType.Label();
            case "uuid" -> new ColumnType.Uuid();
            case "char",
                    "varchar",
                    "tinytext",
                    "text",
                    "mediumtext",
                    "longtext",
                    "set",
                    "json",
                    "time",
                    "inet4",
                    "inet6" -> new ColumnType.Text();
            default -> new ColumnType.Bytes();
        };
    }

    public MySqlColumn named(String newName) {
        return with(newName, nullable, invisible);
    }

    public MySqlColumn withInvisible(boolean hidden) {
        return with(name, nullable, hidden);
    }

    public MySqlColumn notNull() {
        return with(name, false, invisible);
    }

    private MySqlColumn with(String name, boolean nullable, boolean hidden) {
        return new MySqlColumn(
                name, dataType, unsigned, length, scale, collation, labels, nullable, generated, autoIncrement, hidden);
    }

    public MySqlColumn retyped(String newType, int newLength, @Nullable String newCollation, List<String> newLabels) {
        return new MySqlColumn(
                name,
                newType,
                unsigned,
                newLength,
                scale,
                Charsets.BINARY.equals(newCollation) ? null : newCollation,
                newLabels,
                nullable,
                generated,
                autoIncrement,
                invisible);
    }
}
