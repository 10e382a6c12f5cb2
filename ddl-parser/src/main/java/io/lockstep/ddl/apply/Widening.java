package io.lockstep.ddl.apply;

import io.lockstep.ddl.lex.DdlLiterals;
import io.lockstep.ddl.lex.SqlMode;
import io.lockstep.ddl.parse.DdlSession;
import io.lockstep.ddl.schema.MySqlColumn;
import io.lockstep.ddl.schema.StringTypes;
import java.util.Collections;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;

/** Tells which changes to a column provably leave each of its values as it was. */
final class Widening {
    private Widening() {}

    static boolean keepsValues(MySqlColumn from, MySqlColumn to, DdlSession session) {
        // Gaining AUTO_INCREMENT numbers the rows that hold 0.
        if ((from.nullable() && !to.nullable()) || (to.autoIncrement() && !from.autoIncrement())) {
            return false;
        }
        if (IntegerRange.isInteger(from) && IntegerRange.isInteger(to)) {
            return IntegerRange.of(to).holds(IntegerRange.of(from));
        }
        if ((StringTypes.isText(from) && StringTypes.isText(to))
                || (StringTypes.isBytes(from) && StringTypes.isBytes(to))) {
            return keepsCharacters(from, to) && keepsPadding(from, to, session) && hasRoom(from, to);
        }
        return from.dataType().equals(to.dataType())
                && (from.unsigned() || !to.unsigned())
                && widens(from, to, session);
    }

    /** Outside strict mode MySQL takes labels that are equal under their collation, and finds only the first. */
    static boolean hasDistinctLabels(MySqlColumn column, DdlSession session) {
        Set<String> seen = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        return SqlMode.STRICT.in(session.sqlMode())
                || column.labels().stream().allMatch(label -> DdlLiterals.isAscii(label) && seen.add(label));
    }

    private static boolean widens(MySqlColumn from, MySqlColumn to, DdlSession session) {
        boolean same = from.length() == to.length() && from.scale() == to.scale();
        boolean strict = SqlMode.STRICT.in(session.sqlMode());
        return switch (from.dataType()) {
            case "decimal" -> to.scale() >= from.scale() && to.length() - to.scale() >= from.length() - from.scale();
            case "bit" -> to.length() >= from.length();
            case "timestamp" -> to.scale() >= from.scale();
            // A table copy checks each date again, and outside strict mode zeroes one that fails.
            case "date", "datetime" ->
                strict ? to.scale() >= from.scale() : same && !SqlMode.NO_ZERO_IN_DATE.in(session.sqlMode());
            case "enum", "set" -> keepsCharacters(from, to) && keepsLabels(from, to, session);
            default -> same;
        };
    }

    private static boolean keepsLabels(MySqlColumn from, MySqlColumn to, DdlSession session) {
        if (from.labels().equals(to.labels()) && Objects.equals(from.collation(), to.collation())) {
            return true;
        }
        // A set's text lists its members in the order of their labels.
        boolean held = from.dataType().equals("enum")
                ? Set.copyOf(to.labels()).containsAll(from.labels())
                : Collections.indexOfSubList(to.labels(), from.labels()) == 0
                        && !to.labels().contains("");
        return held && hasDistinctLabels(to, session);
    }

    private static boolean keepsCharacters(MySqlColumn from, MySqlColumn to) {
        return from.charset().equals(to.charset())
                || (to.charset().equals("utf8mb4")
                        && Set.of("utf8mb3", "latin1").contains(from.charset()));
    }

    /** CHAR drops trailing spaces, and BINARY adds zero bytes. */
    private static boolean keepsPadding(MySqlColumn from, MySqlColumn to, DdlSession session) {
        boolean sameType = from.dataType().equals(to.dataType());
        if (from.dataType().equals("binary") || to.dataType().equals("binary")) {
            return sameType && from.length() == to.length();
        }
        if (from.dataType().equals("char") || to.dataType().equals("char")) {
            return sameType
                    || (from.dataType().equals("char") && !SqlMode.PAD_CHAR_TO_FULL_LENGTH.in(session.sqlMode()));
        }
        return true;
    }

    private static boolean hasRoom(MySqlColumn from, MySqlColumn to) {
        if (!StringTypes.isLarge(to)) {
            return to.length() >= (StringTypes.isLarge(from) ? StringTypes.maxBytes(from) : from.length());
        }
        // A character of latin1 takes up to three bytes in UTF-8, and no value is over 1 GB.
        int growth = from.charset().equals("latin1") && !to.charset().equals("latin1") ? 3 : 1;
        return StringTypes.maxBytes(to) >= Math.min(StringTypes.maxBytes(from), 1L << 30) * growth;
    }
}
