package io.lockstep.ddl.schema;

import java.util.List;

/** How MySQL sizes and names the types of characters and of bytes. */
public final class StringTypes {
    /** Both lists are in the same order: fixed, variable, then the four large types by size. */
    public static final List<String> TEXTS = List.of("char", "varchar", "tinytext", "text", "mediumtext", "longtext");

    public static final List<String> BYTES =
            List.of("binary", "varbinary", "tinyblob", "blob", "mediumblob", "longblob");
    private static final int TINY = 2;
    private static final int MAX_VARCHAR_BYTES = 65_535;

    private StringTypes() {}

    public static boolean isText(MySqlColumn column) {
        return TEXTS.contains(column.dataType());
    }

    public static boolean isBytes(MySqlColumn column) {
        return BYTES.contains(column.dataType());
    }

    /** TEXT and BLOB of any size, whose limit is in bytes. */
    public static boolean isLarge(MySqlColumn column) {
        return rank(column) >= TINY;
    }

    public static long maxBytes(MySqlColumn column) {
        return isLarge(column) ? capacity(rank(column)) : (long) column.length() * Charsets.maxBytes(column.charset());
    }

    /**
     * The column under a collation. Under {@code binary} it holds bytes, and a VARCHAR that no row can hold is a TEXT.
     *
     * @param characters how many a TEXT or BLOB must hold, or 0 to leave its size alone
     */
    public static MySqlColumn encoded(MySqlColumn column, String collation, long characters) {
        int width = Charsets.maxBytes(Charsets.of(collation));
        int rank = rank(column);
        if (rank >= TINY && characters > 0) {
            rank = smallest(characters * width);
        } else if ((long) column.length() * width > MAX_VARCHAR_BYTES) {
            rank = smallest((long) column.length() * width);
        }
        boolean binary = collation.equals(Charsets.BINARY);
        return column.retyped(
                (binary ? BYTES : TEXTS).get(rank), rank >= TINY ? 0 : column.length(), collation, List.of());
    }

    private static int smallest(long bytes) {
        int rank = TINY;
        while (rank < TEXTS.size() - 1 && capacity(rank) < bytes) {
            rank++;
        }
        return rank;
    }

    private static long capacity(int rank) {
        return (1L << (Byte.SIZE * (rank - TINY + 1))) - 1;
    }

    private static int rank(MySqlColumn column) {
        return Math.max(TEXTS.indexOf(column.dataType()), BYTES.indexOf(column.dataType()));
    }
}
