package io.lockstep.ddl.parse;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.lockstep.ddl.lex.DdlLiterals;
import io.lockstep.ddl.lex.Lexeme;
import io.lockstep.ddl.lex.Lexeme.TokenType;
import io.lockstep.ddl.lex.TokenCursor;
import io.lockstep.ddl.schema.MySqlIndex;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Respells a clause about a column or a key so that the grammar takes all that MySQL takes. Names are marked as such,
 * since the grammar reserves other words than MySQL. Expressions become opaque, and what cannot affect a value goes.
 */
final class Gaps {
    private static final Set<String> KEYS =
            Set.of("CHECK", "CONSTRAINT", "FOREIGN", "FULLTEXT", "INDEX", "KEY", "PRIMARY", "SPATIAL", "UNIQUE");
    private static final Set<String> RESERVED_AMONG_NAMES = Set.of("COLUMN", "TO", "ASC", "DESC");
    private static final Set<String> TYPED_LITERALS = Set.of("N", "DATE", "TIME", "TIMESTAMP");
    private static final Set<String> SIGNS = Set.of("SIGNED", "UNSIGNED", "ZEROFILL");
    private static final Set<String> IDLE_ATTRIBUTES =
            Set.of("COLUMN_FORMAT", "STORAGE", "ENGINE_ATTRIBUTE", "SECONDARY_ENGINE_ATTRIBUTE");
    private static final Map<String, String> CHARSET_WORDS =
            Map.of("ASCII", "latin1", "UNICODE", "ucs2", "BYTE", "binary");

    private final TokenCursor in;
    private final List<Lexeme> out = new ArrayList<>();

    private Gaps(List<Lexeme> clause) {
        this.in = new TokenCursor(clause);
    }

    /** Empty for a clause that is only about a check or an index's visibility. */
    static List<Lexeme> bridge(List<Lexeme> clause) {
        return new Gaps(clause).clause();
    }

    private List<Lexeme> clause() {
        String verb = in.peek().keyword();
        copy();
        boolean key = KEYS.contains(in.peek().keyword());
        switch (verb) {
            case "ADD", "MODIFY", "CHANGE" -> {
                if (key) {
                    return key();
                }
                column(verb.equals("CHANGE") ? 2 : 1);
            }
            case "ALTER" -> {
                if (key) {
                    return List.of();
                }
                columnNames(1);
                attributes();
            }
            case "DROP", "RENAME" -> {
                if (in.at("CHECK")) {
                    return List.of();
                }
                in.until(() -> in.at("CASCADE") || in.at("RESTRICT")).forEach(lexeme -> out.add(named(lexeme)));
            }
            default -> out.addAll(in.rest());
        }
        return out;
    }

    private List<Lexeme> key() {
        while (!in.peek().isGroup()) {
            if (in.at("CHECK")) {
                return List.of();
            }
            if (in.take("USING")
                    || (in.peek(1).type() == TokenType.WORD && in.peek(2).isGroup() && in.take("TYPE"))) {
                in.next();
            } else {
                out.add(named(in.next()));
            }
        }
        keyParts();
        if (in.at("REFERENCES")) {
            attributes();
        }
        return out;
    }

    private void keyParts() {
        List<Lexeme> parts = new ArrayList<>();
        TokenCursor part = new TokenCursor(in.group());
        while (!part.done()) {
            boolean functional = part.peek().isGroup() && !part.peek(-1).isName();
            Lexeme next = part.next();
            parts.add(functional ? Lexeme.of(TokenType.NAME, MySqlIndex.EXPRESSION) : named(next));
        }
        out.add(Lexeme.holding(TokenType.GROUP, parts));
    }

    private void column(int names) {
        columnNames(names);
        if (in.at("ENUM") || in.at("SET")) {
            copy();
            out.add(Lexeme.holding(
                    TokenType.GROUP, in.group().stream().map(Gaps::label).toList()));
        } else if (in.take("LONG", "CHAR", "VARYING") || in.take("LONG", "CHARACTER", "VARYING")) {
            word("LONG");
        } else if (in.take("YEAR")) {
            word("YEAR");
            in.until(() -> !in.peek().isGroup() && !SIGNS.contains(in.peek().keyword()));
        }
        attributes();
    }

    private void columnNames(int count) {
        in.take("COLUMN");
        for (int i = 0; i < count; i++) {
            out.add(Lexeme.of(TokenType.NAME, in.name()));
        }
    }

    private static Lexeme label(Lexeme lexeme) {
        if (lexeme.type() != TokenType.HEX && lexeme.type() != TokenType.BITS) {
            return lexeme;
        }
        // Other bytes depend on the character set, and become replacement characters.
        return Lexeme.of(TokenType.STRING, new String(DdlLiterals.bytes(lexeme), US_ASCII));
    }

    private void attributes() {
        while (!in.done()) {
            if (!skipIdle() && !encoding()) {
                attribute();
            }
        }
    }

    private boolean skipIdle() {
        if (in.takeAny(IDLE_ATTRIBUTES) || in.take("CHECK")) {
            in.take("=");
            in.next();
            return true;
        }
        if (in.take("CONSTRAINT")) {
            in.until(() -> in.at("CHECK"));
            return true;
        }
        return in.take("NOT", "SECONDARY") || in.take("NOT", "ENFORCED") || in.take("ENFORCED") || in.take("PRECISION");
    }

    private boolean encoding() {
        if (in.take("COLLATE")) {
            word("COLLATE");
            out.add(Lexeme.of(TokenType.STRING, in.next().text()));
            return true;
        }
        String charset = CHARSET_WORDS.get(in.peek().keyword());
        if (charset == null && !CharsetSpec.takeCharsetKeyword(in)) {
            return false;
        }
        String name = in.next().text();
        if (in.take("BINARY")) {
            word("BINARY");
        }
        word("CHARSET");
        out.add(Lexeme.of(TokenType.STRING, charset == null ? name : charset));
        return true;
    }

    private void attribute() {
        String previous = in.peek(-1).keyword();
        String keyword = in.peek().keyword();
        copy();
        if (keyword.equals("AS")) {
            out.add(Lexeme.holding(TokenType.GROUP, List.of(Lexeme.holding(TokenType.OPAQUE, in.group()))));
        } else if (keyword.equals("AFTER")) {
            out.add(Lexeme.of(TokenType.NAME, in.name()));
        } else if (keyword.equals("REFERENCES")) {
            parent();
        } else if (keyword.equals("DEFAULT") && hasValue(previous)) {
            defaultValue();
        }
    }

    /** Not so in SERIAL DEFAULT VALUE, DROP DEFAULT and ON DELETE SET DEFAULT. */
    private boolean hasValue(String previous) {
        boolean rule = previous.equals("SET") && !out.get(0).is("ALTER");
        return !rule && !in.done() && !in.at("VALUE");
    }

    private void parent() {
        out.add(Lexeme.of(TokenType.NAME, in.name()));
        if (in.at(".")) {
            copy();
            out.add(Lexeme.of(TokenType.NAME, in.name()));
        }
        if (in.peek().isGroup()) {
            keyParts();
        }
    }

    private void defaultValue() {
        List<Lexeme> value = new ArrayList<>();
        String first = in.peek().keyword();
        if (first.equals("-") || first.equals("+") || first.startsWith("_") || TYPED_LITERALS.contains(first)) {
            value.add(in.next());
        }
        value.add(in.next());
        value.addAll(in.until(() -> !in.peek().isGroup() && in.peek().type() != TokenType.STRING));
        out.add(Lexeme.holding(TokenType.OPAQUE, value));
    }

    private static Lexeme named(Lexeme lexeme) {
        boolean reserved = KEYS.contains(lexeme.keyword()) || RESERVED_AMONG_NAMES.contains(lexeme.keyword());
        return lexeme.type() == TokenType.WORD && !reserved ? Lexeme.of(TokenType.NAME, lexeme.text()) : lexeme;
    }

    private void word(String keyword) {
        out.add(Lexeme.of(TokenType.WORD, keyword));
    }

    private void copy() {
        out.add(in.next());
    }
}
