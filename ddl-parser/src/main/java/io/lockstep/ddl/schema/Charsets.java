package io.lockstep.ddl.schema;

import io.lockstep.ddl.lex.DdlLiterals;
import java.util.Locale;
import java.util.Set;

/** What {@code information_schema.CHARACTER_SETS} says, which is the same in every MySQL since 8.0. */
public final class Charsets {
    public static final String BINARY = "binary";

    private static final Set<String> KNOWN = Set.of("""
            armscii8 ascii big5 binary cp1250 cp1251 cp1256 cp1257 cp850 cp852 cp866 cp932 dec8 eucjpms euckr gb18030 gb2312
            gbk geostd8 greek hebrew hp8 keybcs2 koi8r koi8u latin1 latin2 latin5 latin7 macce macroman sjis swe7 tis620 ucs2
            ujis utf16 utf16le utf32 utf8mb3 utf8mb4""".split("\\s+"));

    private static final Set<String> UNLIKE_ASCII = Set.of("swe7", "ucs2", "utf16", "utf16le", "utf32");

    private Charsets() {}

    /** The name of a character set or a collation in lower case, with the alias {@code utf8} resolved. */
    public static String canonical(String name) {
        return name.toLowerCase(Locale.ROOT).replaceFirst("^utf8(?=_|$)", "utf8mb3");
    }

    public static String of(String collation) {
        return collation.split("_", 2)[0];
    }

    public static String defaultCollation(String charset) {
        if (!KNOWN.contains(charset)) {
            throw new Undecidable("the character set " + charset + " is not known");
        }
        return switch (charset) {
            case BINARY -> BINARY;
            case "big5", "gb18030", "gb2312", "gbk" -> charset + "_chinese_ci";
            case "cp932", "eucjpms", "sjis", "ujis" -> charset + "_japanese_ci";
            case "dec8", "latin1", "swe7" -> charset + "_swedish_ci";
            case "euckr" -> "euckr_korean_ci";
            case "hp8" -> "hp8_english_ci";
            case "latin5" -> "latin5_turkish_ci";
            case "tis620" -> "tis620_thai_ci";
            default -> charset + "_general_ci";
        };
    }

    /** Whether text that {@code from} holds provably has the same bytes in {@code to}. */
    public static boolean encodeAlike(String from, String to, String text) {
        return from.equals(to)
                || (from.equals("utf8mb3") && to.equals("utf8mb4"))
                || (DdlLiterals.isAscii(text) && !UNLIKE_ASCII.contains(from) && !UNLIKE_ASCII.contains(to));
    }

    /** Whether all its texts stay apart in UTF-8. The others have unassigned bytes, or a character twice. */
    public static boolean convertsExactly(String charset) {
        return charset.matches("binary|latin1|ucs2|utf.*");
    }

    public static int maxBytes(String charset) {
        return switch (charset) {
            case "gb18030", "utf16", "utf16le", "utf32", "utf8mb4" -> 4;
            case "eucjpms", "ujis", "utf8mb3" -> 3;
            case "big5", "cp932", "euckr", "gb2312", "gbk", "sjis", "ucs2" -> 2;
            default -> 1;
        };
    }
}
