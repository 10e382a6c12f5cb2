package io.lockstep.source.mysql;

import io.lockstep.ddl.MySqlColumn;

/**
 * How a column's values are laid out in rows events.
 *
 * @param size the bytes of a fixed value, of a blob's length, or of the longest string; a decimal's precision
 * @param scale digits after the point
 */
record Field(Kind kind, int size, int scale) {
    private static final int ENUM_CODE = 247;
    private static final int SET_CODE = 248;
    private static final int MAX_PRECISION = 65;

    enum Kind {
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

    /** From a table map's type code and its metadata. */
    static Field read(int code, Bytes metadata) {
        return switch (code) {
            case 1, 2 -> new Field(Kind.INTEGER, code, 0);
            case 9 -> new Field(Kind.INTEGER, 3, 0);
            case 3 -> new Field(Kind.INTEGER, 4, 0);
            case 8 -> new Field(Kind.INTEGER, 8, 0);
            case 13 -> new Field(Kind.YEAR, 1, 0);
            case 4, 5 -> new Field(Kind.REAL, within(metadata.u8(), 4, 8), 0);
            case 246 -> decimal(metadata);
            case 16 -> new Field(Kind.BIT, within((metadata.u8() > 0 ? 1 : 0) + metadata.u8(), 1, 8), 0);
            case 10, 14 -> new Field(Kind.DATE, 3, 0);
            case 17 -> clock(Kind.TIMESTAMP, 4, metadata);
            case 18 -> clock(Kind.DATETIME, 5, metadata);
            case 19 -> clock(Kind.TIME, 3, metadata);
            case 254 -> string(metadata.u8(), metadata.u8());
            case 15 -> new Field(Kind.VARCHAR, (int) metadata.little(2), 0);
            case 252 -> blob(Kind.BLOB, metadata);
            case 245 -> blob(Kind.JSON, metadata);
            case 255 -> blob(Kind.GEOMETRY, metadata);
            case 242 -> blob(Kind.VECTOR, metadata);
            default -> throw new Bytes.Malformed("a column of the unknown type " + code);
        };
    }

    /** From a precision and a scale. */
    static Field decimal(Bytes metadata) {
        int precision = within(metadata.u8(), 1, Byte.MAX_VALUE);
        return new Field(Kind.DECIMAL, precision, within(metadata.u8(), 0, Math.min(precision, MAX_PRECISION)));
    }

    private static Field clock(Kind kind, int wholeBytes, Bytes metadata) {
        int scale = within(metadata.u8(), 0, 6);
        return new Field(kind, wholeBytes + (scale + 1) / 2, scale);
    }

    private static Field blob(Kind kind, Bytes metadata) {
        return new Field(kind, within(metadata.u8(), 1, 4), 0);
    }

    /** The two high bits of a CHAR's length are hidden, inverted, in its real type. */
    private static Field string(int realType, int length) {
        return switch (realType) {
            case ENUM_CODE -> new Field(Kind.ENUM, within(length, 1, 2), 0);
            case SET_CODE -> new Field(Kind.SET, within(length, 1, 8), 0);
            default -> new Field(Kind.CHAR, (~realType & 0x30) << 4 | length, 0);
        };
    }

    private static int within(int value, int least, int most) {
        Bytes.require(value >= least && value <= most, "a column of impossible size");
        return value;
    }

    /** The bytes of the value that comes next, once any length before it has been read. */
    long length(Bytes row) {
        return switch (kind) {
            case CHAR, VARCHAR -> row.little(size > 255 ? 2 : 1);
            case BLOB, JSON, GEOMETRY, VECTOR -> row.little(size);
            case DECIMAL -> BinaryDecimal.length(size, scale);
            default -> size;
        };
    }

    boolean hasSign() {
        return kind == Kind.INTEGER || kind == Kind.REAL || kind == Kind.DECIMAL;
    }

    boolean hasCharset() {
        return kind == Kind.CHAR || kind == Kind.VARCHAR || kind == Kind.BLOB;
    }

    /** Whether a column of this definition is logged like this. */
    boolean suits(MySqlColumn column) {
        return switch (column.dataType()) {
            case "tinyint" -> is(Kind.INTEGER, 1);
            case "smallint" -> is(Kind.INTEGER, 2);
            case "mediumint" -> is(Kind.INTEGER, 3);
            case "int" -> is(Kind.INTEGER, 4);
            case "bigint" -> is(Kind.INTEGER, 8);
            case "float" -> is(Kind.REAL, 4);
            case "double" -> is(Kind.REAL, 8);
            case "decimal" -> is(Kind.DECIMAL, column.length()) && scale == column.scale();
            case "bit" -> is(Kind.BIT, (column.length() + 7) / 8);
            case "char" -> kind == Kind.CHAR;
            case "binary" -> is(Kind.CHAR, column.length());
            case "varchar", "varbinary" -> kind == Kind.VARCHAR;
            case "tinytext", "text", "mediumtext", "longtext", "tinyblob", "blob", "mediumblob", "longblob" ->
                kind == Kind.BLOB;
            default ->
                Spatial.is(column)
                        ? kind == Kind.GEOMETRY
                        : kind.name().equalsIgnoreCase(column.dataType()) && scale == column.scale();
        };
    }

    private boolean is(Kind wanted, int wantedSize) {
        return kind == wanted && size == wantedSize;
    }
}
