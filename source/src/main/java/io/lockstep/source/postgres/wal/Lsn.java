package io.lockstep.source.postgres.wal;

import io.lockstep.model.Problem;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A byte address in the write-ahead log. */
public record Lsn(long value) {
    private static final Pattern PRINTED = Pattern.compile("(\\p{XDigit}{1,8})/(\\p{XDigit}{1,8})");

    /** Reads PostgreSQL's form, or Debezium's decimal one. */
    public static Lsn parse(String text) {
        Matcher halves = PRINTED.matcher(text);
        if (halves.matches()) {
            return new Lsn(Long.parseLong(halves.group(1), 16) << 32 | Long.parseLong(halves.group(2), 16));
        }
        if (text.matches("\\d{1,18}")) {
            return new Lsn(Long.parseLong(text));
        }
        throw new Problem.Refusal("'" + text + "' is no position in PostgreSQL's log. Give an lsn such as 0/16B3748.");
    }

    public boolean isAfter(Lsn other) {
        return Long.compareUnsigned(value, other.value) > 0;
    }

    @Override
    public String toString() {
        return (Long.toHexString(value >>> 32) + "/" + Integer.toHexString((int) value)).toUpperCase(Locale.ROOT);
    }
}
