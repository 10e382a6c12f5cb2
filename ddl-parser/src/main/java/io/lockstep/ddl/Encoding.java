package io.lockstep.ddl;

import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A character set and a collation as a statement names them. Either may be left out. */
record Encoding(@Nullable String charset, @Nullable String collation) {
    static final Encoding INHERITED = new Encoding(null, null);

    Encoding {
        charset = charset == null ? null : Charsets.canonical(charset);
        collation = collation == null ? null : Charsets.canonical(collation);
    }

    /** Reads one CHARACTER SET or COLLATE option of a table or a database, if it comes next. */
    static Optional<Encoding> read(Cursor cursor) {
        cursor.take("DEFAULT");
        boolean isCharset = takeCharsetKeyword(cursor);
        if (!isCharset && !cursor.take("COLLATE")) {
            return Optional.empty();
        }
        cursor.take("=");
        String name = cursor.next().text();
        return Optional.of(isCharset ? new Encoding(name, null) : new Encoding(null, name));
    }

    static boolean takeCharsetKeyword(Cursor cursor) {
        return cursor.take("CHARSET") || cursor.take("CHARACTER", "SET") || cursor.take("CHAR", "SET");
    }

    Encoding and(Encoding later) {
        return new Encoding(
                later.charset == null ? charset : later.charset, later.collation == null ? collation : later.collation);
    }

    /** The collation that this amounts to. */
    String resolve(Supplier<String> inherited, Session session) {
        if (collation != null) {
            return collation;
        }
        if (charset == null) {
            return inherited.get();
        }
        return charset.equals("utf8mb4") ? session.utf8mb4Collation() : Charsets.defaultCollation(charset);
    }
}
