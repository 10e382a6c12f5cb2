package io.lockstep.ddl.parse;

import io.lockstep.ddl.lex.DdlLiterals;
import io.lockstep.ddl.lex.Token;
import io.lockstep.ddl.schema.Charsets;
import io.lockstep.ddl.schema.MySqlColumn;
import io.lockstep.ddl.schema.StringTypes;
import io.lockstep.ddl.schema.Undecidable;
import java.nio.charset.Charset;
import java.util.List;

/**
 * A column as a statement declares it, before its table gives it a collation.
 *
 * @param binary whether it has the attribute BINARY, which asks for the character set's {@code _bin} collation
 * @param size n of TEXT(n) and BLOB(n)
 * @param defaultValue empty if none is given
 */
public record ColumnDefinition(
        MySqlColumn column, CharsetSpec charsetSpec, boolean binary, long size, List<Token> defaultValue) {
    /** The column in its table. If {@code converting}, CONVERT TO overrules its own character set. */
    public MySqlColumn resolve(String tableCollation, boolean converting, DdlSession session) {
        if (StringTypes.isBytes(column)) {
            return StringTypes.encoded(column, Charsets.BINARY, size);
        }
        if (!StringTypes.isText(column) && column.labels().isEmpty()) {
            return column;
        }
        String collation = charsetSpec.resolve(() -> tableCollation, session);
        if (converting && !collation.equals(Charsets.BINARY)) {
            collation = tableCollation;
        }
        if (binary && !collation.equals(Charsets.BINARY) && !(converting && charsetSpec.charset() != null)) {
            collation = Charsets.of(collation) + "_bin";
        }
        return StringTypes.isText(column) ? StringTypes.encoded(column, collation, size) : labelled(collation);
    }

    private MySqlColumn labelled(String collation) {
        List<String> labels = column.labels().stream()
                .map(label -> collation.equals(Charsets.BINARY) ? label : DdlLiterals.withoutPadding(label))
                .toList();
        if (!labels.stream().allMatch(label -> DdlLiterals.isIntact(label) && holds(Charsets.of(collation), label))) {
            throw new Undecidable("a label of " + column.name() + " may not fit its character set");
        }
        return column.retyped(column.dataType(), 0, collation, labels);
    }

    private static boolean holds(String charset, String label) {
        return switch (charset) {
            case "utf8mb4", "utf16", "utf16le", "utf32", "gb18030" -> true;
            case "utf8mb3", "ucs2" -> label.codePoints().allMatch(Character::isBmpCodePoint);
            case "latin1" -> Charset.forName("windows-1252").newEncoder().canEncode(label);
            default -> DdlLiterals.isAscii(label);
        };
    }
}
