package io.lockstep.source.mysql.value;

import io.lockstep.ddl.schema.MySqlColumn;
import io.lockstep.ddl.schema.StringTypes;
import io.lockstep.source.mysql.connection.ByteCursor;

/**
 * How a column's values are laid out in rows events.
 *
 * @param size the bytes of a fixed value, of a blob's length, or of the longest string; a decimal's precision
 * @param scale digits after the point
 * @param compressed whether MariaDB packs each value
 */
public record BinlogField(FieldKind kind, int size, int scale, boolean compressed) {
    private static final int ENUM_CODE = 247;
    private static final int SET_CODE = 248;
    private static final int MAX_PRECISION = 65;

    public enum FieldKind {
        INTEGER,
        YEAR,
        REAL,
        DECIMAL,
        BIT,
        DATE,
        TIME,
        DATETIME,
        TIMESTAMP,
        ENUM,
        SET,
        CHAR,
        VARCHAR,
        BLOB,
        JSON,
        GEOMETRY,
        VECTOR
    }

    BinlogField(FieldKind kind, int size, int scale) {
        this(kind, size, scale, false);
    }

    /** From a table map's type code and its metadata. */
    public static BinlogField read(int code, ByteCursor metadata) {
        return switch (code) {
            case 1, 2 -> new BinlogField(FieldKind.INTEGER, code, 0);
            case 9 -> new BinlogField(FieldKind.INTEGER, 3, 0);
            case 3 -> new BinlogField(FieldKind.INTEGER, 4, 0);
            case 8 -> new BinlogField(FieldKind.INTEGER, 8, 0);
            case 13 -> new BinlogField(FieldKind.YEAR, 1, 0);
            case 4, 5 -> new BinlogField(FieldKind.REAL, within(metadata.u8(), 4, 8), 0);
            case 246 -> decimal(metadata);
            case 16 -> new BinlogField(FieldKind.BIT, within((metadata.u8() > 0 ? 1 : 0) + metadata.u8(), 1, 8), 0);
            case 10, 14 -> new BinlogField(FieldKind.DATE, 3, 0);
            case 17 -> clock(FieldKind.TIMESTAMP, 4, metadata);
            case 18 -> clock(FieldKind.DATETIME, 5, metadata);
            case 19 -> clock(FieldKind.TIME, 3, metadata);
            case 254 -> string(metadata.u8(), metadata.u8());
            case 15 -> new BinlogField(FieldKind.VARCHAR, (int) metadata.little(2), 0);
            case 252 -> blob(FieldKind.BLOB, metadata);
            case 140 -> new BinlogField(FieldKind.BLOB, within(metadata.u8(), 1, 4), 0, true);
            case 141 -> new BinlogField(FieldKind.VARCHAR, (int) metadata.little(2), 0, true);
            case 245 -> blob(FieldKind.JSON, metadata);
            case 255 -> blob(FieldKind.GEOMETRY, metadata);
            case 242 -> blob(FieldKind.VECTOR, metadata);
            default -> throw new ByteCursor.Malformed("a column of the unknown type " + code);
        };
    }

    /** From a precision and a scale. */
    static BinlogField decimal(ByteCursor metadata) {
        int precision = within(metadata.u8(), 1, Byte.MAX_VALUE);
        return new BinlogField(
                FieldKind.DECIMAL, precision, within(metadata.u8(), 0, Math.min(precision, MAX_PRECISION)));
    }

    private static BinlogField clock(FieldKind kind, int wholeBytes, ByteCursor metadata) {
        int scale = within(metadata.u8(), 0, 6);
        return new BinlogField(kind, wholeBytes + (scale + 1) / 2, scale);
    }

    private static BinlogField blob(FieldKind kind, ByteCursor metadata) {
        return new BinlogField(kind, within(metadata.u8(), 1, 4), 0);
    }

    /** The two high bits of a CHAR's length are hidden, inverted, in its real type. */
    private static BinlogField string(int realType, int length) {
        return switch (realType) {
            case ENUM_CODE -> new BinlogField(FieldKind.ENUM, within(length, 1, 2), 0);
            case SET_CODE -> new BinlogField(FieldKind.SET, within(length, 1, 8), 0);
            default -> new BinlogField(FieldKind.CHAR, (~realType & 0x30) << 4 | length, 0);
        };
    }

    private static int within(int value, int least, int most) {
        ByteCursor.require(value >= least && value <= most, "a column of impossible size");
        return value;
    }

    /** The bytes of the length that comes before a value, if one does. */
    public int lengthBytes() {
        return switch (kind) {
            case CHAR, VARCHAR -> size > 255 ? 2 : 1;
            case BLOB, JSON, GEOMETRY, VECTOR -> size;
            default -> 0;
        };
    }

    /** The bytes of the value that comes next, once any length before it has been read. */
    public long length(ByteCursor row) {
        return switch (kind) {
            case CHAR, VARCHAR, BLOB, JSON, GEOMETRY, VECTOR -> row.little(lengthBytes());
            case DECIMAL -> BinaryDecimal.length(size, scale);
            default -> size;
        };
    }

    public boolean hasSign() {
        return kind == FieldKind.INTEGER || kind == FieldKind.REAL || kind == FieldKind.DECIMAL;
    }

    public boolean hasCharset() {
        return kind == FieldKind.CHAR || kind == FieldKind.VARCHAR || kind == FieldKind.BLOB;
    }

    /** Whether a column of this definition is logged like this. */
    public boolean matches(MySqlColumn column) {
        return switch (column.dataType()) {
            case "tinyint" -> is(FieldKind.INTEGER, 1);
            case "smallint" -> is(FieldKind.INTEGER, 2);
            case "mediumint" -> is(FieldKind.INTEGER, 3);
            case "int" -> is(FieldKind.INTEGER, 4);
            case "bigint" -> is(FieldKind.INTEGER, 8);
            case "float" -> is(FieldKind.REAL, 4);
            case "double" -> is(FieldKind.REAL, 8);
            case "decimal" -> is(FieldKind.DECIMAL, column.length()) && scale == column.scale();
            case "bit" -> is(FieldKind.BIT, (column.length() + 7) / 8);
            case "char" -> kind == FieldKind.CHAR;
            case "uuid", "inet6" -> is(FieldKind.CHAR, 16);
            case "inet4" -> is(FieldKind.CHAR, 4);
            case "vector" -> kind == FieldKind.VECTOR || is(FieldKind.VARCHAR, Float.BYTES * column.length());
            case "binary" -> is(FieldKind.CHAR, column.length());
            case "varchar", "varbinary" -> kind == FieldKind.VARCHAR;
            case "tinytext", "text", "mediumtext", "longtext", "tinyblob", "blob", "mediumblob", "longblob" ->
                kind == FieldKind.BLOB;
            default ->
                Spatial.is(column)
                        ? kind == FieldKind.GEOMETRY
                        : kind.name().equalsIgnoreCase(column.dataType()) && scale == column.scale();
        };
    }

    /** Whether a CHAR or VARCHAR has room for just that column's characters. Any other field does. */
    public boolean hasLengthOf(MySqlColumn column) {
        return !column.dataType().endsWith("char") || size - (compressed ? 1 : 0) == StringTypes.maxBytes(column);
    }

    private boolean is(FieldKind wanted, int wantedSize) {
        return kind == wanted && size == wantedSize;
    }
}
