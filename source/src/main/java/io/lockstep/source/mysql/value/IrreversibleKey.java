package io.lockstep.source.mysql.value;

import io.lockstep.source.mysql.connection.MySqlQuote;

/** A key's text does not convert back from UTF-8, so another key of its table may be the same there. */
public final class IrreversibleKey extends RuntimeException {
    IrreversibleKey() {
        super(null, null, false, false);
    }

    /** The SQL condition that a text of this character set is not such a one. */
    public static String ruledOut(String text, String charset) {
        return "CAST(CONVERT(CONVERT(%1$s USING utf8mb4) USING %2$s) AS BINARY) = CAST(%1$s AS BINARY)"
                .formatted(text, MySqlQuote.name(charset));
    }
}
