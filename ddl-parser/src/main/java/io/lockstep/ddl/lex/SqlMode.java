package io.lockstep.ddl.lex;

/** The bits of {@code sql_mode} that change what DDL means. */
public enum SqlMode {
    REAL_AS_FLOAT(1L),
    ANSI_QUOTES(1L << 2),
    /** MariaDB's ORACLE, MAXDB or EMPTY_STRING_IS_NULL, under which types and defaults have other meanings. */
    EMULATING(1L << 9 | 1L << 12 | 1L << 32),
    /** MariaDB's mode that quotes names in square brackets. */
    MSSQL(1L << 10),
    ANSI(1L << 18),
    NO_BACKSLASH_ESCAPES(1L << 20),
    /** STRICT_TRANS_TABLES or STRICT_ALL_TABLES: an ALTER fails rather than adjust a value. */
    STRICT(3L << 21),
    NO_ZERO_IN_DATE(1L << 23),
    PAD_CHAR_TO_FULL_LENGTH(1L << 31);

    private final long bits;

    SqlMode(long bits) {
        this.bits = bits;
    }

    public boolean in(long sqlMode) {
        return (sqlMode & bits) != 0;
    }
}
