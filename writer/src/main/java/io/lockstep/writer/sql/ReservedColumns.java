package io.lockstep.writer.sql;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * ClickHouse refuses a column that is named like one of the virtual columns that it stores. Such a column gets a suffix
 * in all that is sent to ClickHouse, and loses it in all that is read, so the rest of Lockstep knows one name for it.
 */
public final class ReservedColumns {
    private static final String SUFFIX = "_in_source";
    /** A name that has the suffix already gets another, so that no two become one. */
    private static final Pattern RESERVED = Pattern.compile("_(row_exists|block_number|block_offset)(" + SUFFIX + ")*");

    private static final Pattern TEXT_OR_NAME =
            Pattern.compile("'[^']*+'|([\"`])(.*?)\\1|[\\p{L}\\p{N}_]++", Pattern.DOTALL);

    private ReservedColumns() {}

    public static String inClickHouse(String column) {
        return RESERVED.matcher(column).matches() ? column + SUFFIX : column;
    }

    /** Undoes {@link #inClickHouse}. */
    public static String inSource(String column) {
        return column.endsWith(SUFFIX) && RESERVED.matcher(column).matches()
                ? column.substring(0, column.length() - SUFFIX.length())
                : column;
    }

    /** For a condition that the source runs too, and in which no quote is escaped with a backslash. */
    public static String translate(String condition) {
        return TEXT_OR_NAME.matcher(condition).replaceAll(token -> {
            String name = token.group(1) == null ? token.group() : token.group(2);
            return Matcher.quoteReplacement(RESERVED.matcher(name).matches() ? Sql.quote(name) : token.group());
        });
    }
}
