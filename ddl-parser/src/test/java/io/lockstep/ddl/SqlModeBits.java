package io.lockstep.ddl;

import java.util.Arrays;
import java.util.List;

/** The bits of {@code sql_mode}, in the server's order. */
final class SqlModeBits {
    private static final List<String> BITS = List.of("""
            REAL_AS_FLOAT PIPES_AS_CONCAT ANSI_QUOTES IGNORE_SPACE - ONLY_FULL_GROUP_BY NO_UNSIGNED_SUBTRACTION
            NO_DIR_IN_CREATE - - - - - - - - - - ANSI NO_AUTO_VALUE_ON_ZERO NO_BACKSLASH_ESCAPES STRICT_TRANS_TABLES
            STRICT_ALL_TABLES NO_ZERO_IN_DATE NO_ZERO_DATE ALLOW_INVALID_DATES ERROR_FOR_DIVISION_BY_ZERO TRADITIONAL -
            HIGH_NOT_PRECEDENCE NO_ENGINE_SUBSTITUTION PAD_CHAR_TO_FULL_LENGTH TIME_TRUNCATE_FRACTIONAL""".split("\\s+"));

    private SqlModeBits() {}

    static long mask(String names) {
        return Arrays.stream(names.split(","))
                .filter(BITS::contains)
                .mapToLong(name -> 1L << BITS.indexOf(name))
                .sum();
    }
}
