package io.lockstep.ddl.parse;

import io.lockstep.ddl.lex.TokenCursor;
import io.lockstep.ddl.schema.Charsets;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A character set and a collation as a statement names them. Either may be left out. */
public record CharsetSpec(
        @Nullable String charset, @Nullable String collation) {
    public static final CharsetSpec INHERITED = new CharsetSpec(null, null);

    public CharsetSpec {
        charset = charset == null ? null : Charsets.canonical(charset);
        collation = collation == null ? null : Charsets.canonical(collation);
    }

    /** Parses one CHARACTER SET or COLLATE option of a table or a database, if it comes next. */
    static Optional<CharsetSpec> parse(TokenCursor cursor) {
        cursor.take("DEFAULT");
        boolean isCharset = takeKeyword(cursor);
        if (!isCharset && !cursor.take("COLLATE")) {
            return Optional.empty();
        }
        String name = cursor.optionValue();
        return Optional.of(isCharset ? new CharsetSpec(name, null) : new CharsetSpec(null, name));
    }

    /** Takes CHARACTER SET or a synonym. */
    static boolean takeKeyword(TokenCursor cursor) {
        return cursor.take("CHARSET") || cursor.take("CHARACTER", "SET") || cursor.take("CHAR", "SET");
    }

    public CharsetSpec and(CharsetSpec later) {
        return new CharsetSpec(
                later.charset == null ? charset : later.charset, later.collation == null ? collation : later.collation);
    }

    /** The collation that this amounts to. */
    public String resolve(Supplier<String> inherited, DdlSession session) {
        if (collation == null) {
            return charset == null ? inherited.get() : session.defaultCollation(charset);
        }
        if (!collation.equals("default") && !collation.startsWith("uca1400_")) {
            return collation;
        }
        // These leave the character set to their context.
        String context = charset == null ? Charsets.of(inherited.get()) : charset;
        return collation.equals("default") ? session.defaultCollation(context) : context + "_" + collation;
    }
}
