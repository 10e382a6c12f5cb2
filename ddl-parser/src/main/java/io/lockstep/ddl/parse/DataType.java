package io.lockstep.ddl.parse;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.lockstep.ddl.lex.DdlLiterals;
import io.lockstep.ddl.lex.SqlMode;
import io.lockstep.ddl.lex.Token.TokenType;
import io.lockstep.ddl.lex.TokenCursor;
import io.lockstep.ddl.lex.Unparsable;
import io.lockstep.ddl.schema.MySqlColumn;
import io.lockstep.ddl.schema.StringTypes;
import java.math.BigDecimal;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A column's type as a statement declares it. A new type goes here and into {@link MySqlColumn#type}.
 *
 * @param name as in {@code information_schema.COLUMNS.DATA_TYPE}, with synonyms resolved
 * @param sizes the numbers in its brackets
 * @param binary whether it has the attribute BINARY
 */
record DataType(
        String name, List<Long> sizes, List<String> labels, boolean unsigned, CharsetSpec charset, boolean binary) {
    private static final Set<String> NUMERIC =
            Set.of("tinyint", "smallint", "mediumint", "int", "bigint", "decimal", "float", "double", "year");
    private static final Set<String> OTHERS = Set.of("""
            bit date time datetime timestamp enum set json vector
            geometry point linestring polygon multipoint multilinestring multipolygon geomcollection""".split("\\s+"));
    private static final Set<String> OF_MARIADB = Set.of("uuid", "inet4", "inet6");
    private static final Set<String> SIGNS = Set.of("SIGNED", "UNSIGNED", "ZEROFILL");
    private static final Set<String> NATIONAL = Set.of("NATIONAL", "NCHAR", "NVARCHAR");
    private static final Map<String, String> CHARSET_WORDS =
            Map.of("ASCII", "latin1", "UNICODE", "ucs2", "BYTE", "binary");
    private static final int MAX_FLOAT_BITS = 24;

    /** {@code name [(sizes) | (labels)] [sign ...] [BINARY] [character set] [BINARY]} */
    static DataType parse(TokenCursor cursor, DdlSession session) {
        boolean unsigned = cursor.at("SERIAL");
        CharsetSpec charset = cursor.atAny(NATIONAL) ? new CharsetSpec("utf8mb3", null) : CharsetSpec.INHERITED;
        if (session.mariaDb() && cursor.peek(1).is(".")) {
            cursor.name();
            cursor.next();
        }
        if (session.mariaDb() && cursor.at("JSON")) {
            charset = new CharsetSpec("utf8mb4", "utf8mb4_bin");
        }
        String name = session.mariaDb() ? onMariaDb(name(cursor, session)) : name(cursor, session);
        if (Stream.of(NUMERIC, StringTypes.TEXTS, StringTypes.BYTES, OTHERS).noneMatch(types -> types.contains(name))
                && !(session.mariaDb() && OF_MARIADB.contains(name))) {
            throw new Unparsable("the type " + name + " is not known");
        }
        List<String> labels =
                name.equals("enum") || name.equals("set") ? cursor.bracketedList(DataType::label) : List.of();
        List<Long> sizes = cursor.peek().isGroup() ? cursor.bracketedList(DataType::size) : List.of();
        cursor.require(sizes.size() <= (Set.of("decimal", "float", "double").contains(name) ? 2 : 1));
        while (NUMERIC.contains(name) && cursor.atAny(SIGNS)) {
            unsigned |= !cursor.next().is("SIGNED") && !name.equals("year");
        }
        if (session.takeOwn(cursor, "COMPRESSED") && cursor.take("=")) {
            cursor.name();
        }
        boolean binary = false;
        if (StringTypes.TEXTS.contains(name) || !labels.isEmpty()) {
            binary = cursor.take("BINARY");
            charset = charset.and(charset(cursor));
            binary |= cursor.take("BINARY");
        }
        boolean widened = name.equals("float") && sizes.size() == 1 && sizes.get(0) > MAX_FLOAT_BITS;
        return new DataType(widened ? "double" : name, sizes, labels, unsigned, charset, binary);
    }

    private static String name(TokenCursor cursor, DdlSession session) {
        if (cursor.take("NATIONAL")) {
            cursor.require(cursor.atAny(Set.of("CHAR", "CHARACTER", "VARCHAR")));
        }
        String word = cursor.next(TokenType.WORD).text().toLowerCase(Locale.ROOT);
        return switch (word) {
            case "bool", "boolean", "int1" -> "tinyint";
            case "int2" -> "smallint";
            case "int3", "middleint" -> "mediumint";
            case "int4", "integer" -> "int";
            case "int8", "serial" -> "bigint";
            case "dec", "fixed", "numeric" -> "decimal";
            case "float4" -> "float";
            case "real" -> SqlMode.REAL_AS_FLOAT.in(session.sqlMode()) ? "float" : "double";
            case "double", "float8" -> {
                cursor.take("PRECISION");
                yield "double";
            }
            case "char", "character", "nchar" -> cursor.take("VARYING") || cursor.take("VARCHAR") ? "varchar" : "char";
            case "nvarchar" -> "varchar";
            case "long" -> {
                boolean text =
                        cursor.take("VARCHAR") || cursor.take("CHAR", "VARYING") || cursor.take("CHARACTER", "VARYING");
                yield !text && cursor.take("VARBINARY") ? "mediumblob" : "mediumtext";
            }
            case "geometrycollection" -> "geomcollection";
            default -> word;
        };
    }

    /** JSON is text there. The others are the names that its Oracle mode adds. */
    private static String onMariaDb(String name) {
        return switch (name) {
            case "json", "clob" -> "longtext";
            case "varchar2" -> "varchar";
            case "raw" -> "varbinary";
            case "number" -> "decimal";
            default -> name;
        };
    }

    private static String label(TokenCursor cursor) {
        // Bytes beyond ASCII depend on the character set, and become replacement characters.
        return cursor.peek().type() == TokenType.HEX || cursor.peek().type() == TokenType.BITS
                ? new String(DdlLiterals.bytes(cursor.next()), US_ASCII)
                : cursor.next(TokenType.STRING).text();
    }

    /** MySQL ignores a size's fraction. */
    private static long size(TokenCursor cursor) {
        cursor.require(cursor.peek().text().matches("0*\\d{1,10}(\\.\\d*)?"));
        return new BigDecimal(cursor.next(TokenType.NUMBER).text()).longValue();
    }

    private static CharsetSpec charset(TokenCursor cursor) {
        if (cursor.atAny(CHARSET_WORDS.keySet())) {
            return new CharsetSpec(CHARSET_WORDS.get(cursor.next().keyword()), null);
        }
        return new CharsetSpec(CharsetSpec.takeKeyword(cursor) ? cursor.next().text() : null, null);
    }

    long size(int index, long otherwise) {
        return index < sizes.size() ? sizes.get(index) : otherwise;
    }

    /** As {@link MySqlColumn#length}. */
    int length() {
        return switch (name) {
            case "char", "binary" -> atMost(255, size(0, 1));
            case "varchar", "varbinary" -> (int) Math.min(size(0, 1), Integer.MAX_VALUE);
            case "year" -> size(0, 0) == 2 ? 2 : 0;
            case "bit" -> atMost(64, size(0, 1));
            case "decimal" -> size(0, 0) == 0 ? 10 : atMost(65, size(0, 0));
            case "float", "double" -> sizes.size() == 2 ? atMost(255, size(0, 0)) : 0;
            case "vector" -> atMost(16_383, size(0, 2048));
            default -> 0;
        };
    }

    int scale() {
        return MySqlColumn.TYPES_WITH_SECONDS.contains(name) ? atMost(6, size(0, 0)) : atMost(38, size(1, 0));
    }

    private static int atMost(int limit, long size) {
        if (size > limit) {
            throw new Unparsable("a type's size is " + size + ", where MySQL allows " + limit);
        }
        return (int) size;
    }
}
