package io.lockstep.ddl.lex;

import io.lockstep.ddl.lex.Lexeme.TokenType;
import io.lockstep.ddl.parse.DdlSession;
import io.lockstep.model.TableId;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;

/** Walks over lexemes, in which each pair of brackets is one group. */
public final class TokenCursor {
    /** Only expressions nest deeper. Their brackets stay symbols, so no statement can exhaust the stack. */
    private static final int MAX_DEPTH = 8;

    /** It bounds memory, far above an ENUM or a partition list of the greatest length. */
    private static final int MAX_LEXEMES = 500_000;

    private static final Lexeme END = Lexeme.of(TokenType.SYMBOL, "");

    private final List<Lexeme> lexemes;
    private int at;

    public TokenCursor(List<Lexeme> lexemes) {
        this.lexemes = lexemes;
    }

    /** Over the rest of the lexer's statement. */
    public static TokenCursor over(Lexer lexer) {
        return new TokenCursor(nest(lexer, 0));
    }

    private static List<Lexeme> nest(Lexer lexer, int depth) {
        List<Lexeme> lexemes = new ArrayList<>();
        int open = 0;
        for (Lexeme next = lexer.next(); next != null; next = lexer.next()) {
            if (lexer.count() > MAX_LEXEMES) {
                throw new Unparsable("it has more than " + MAX_LEXEMES + " words");
            }
            if (next.is(")") && open == 0 && depth > 0) {
                return lexemes;
            }
            if (next.is("(") && depth < MAX_DEPTH) {
                lexemes.add(Lexeme.holding(TokenType.GROUP, nest(lexer, depth + 1)));
            } else if (!next.is(";")) {
                open += next.is("(") ? 1 : next.is(")") ? -1 : 0;
                lexemes.add(next);
            }
        }
        if (depth > 0) {
            lexemes.add(Lexeme.of(TokenType.SYMBOL, "("));
        }
        return lexemes;
    }

    /** The parts between commas. */
    public static List<List<Lexeme>> split(List<Lexeme> lexemes) {
        TokenCursor cursor = new TokenCursor(lexemes);
        List<List<Lexeme>> parts = new ArrayList<>();
        do {
            parts.add(cursor.until(() -> cursor.at(",")));
        } while (cursor.take(","));
        return parts;
    }

    public boolean done() {
        return at >= lexemes.size();
    }

    public Lexeme peek() {
        return peek(0);
    }

    /** Outside the lexemes there is an empty symbol. */
    public Lexeme peek(int ahead) {
        int index = at + ahead;
        return index >= 0 && index < lexemes.size() ? lexemes.get(index) : END;
    }

    public Lexeme next() {
        require(!done() && peek().type() != TokenType.UNCLOSED);
        return lexemes.get(at++);
    }

    /** Whether these keywords come next, one after the other. */
    public boolean at(String... keywords) {
        for (int i = 0; i < keywords.length; i++) {
            if (!peek(i).is(keywords[i])) {
                return false;
            }
        }
        return true;
    }

    public boolean take(String... keywords) {
        boolean found = at(keywords);
        if (found) {
            at += keywords.length;
        }
        return found;
    }

    public boolean takeAny(Set<String> keywords) {
        return keywords.contains(peek().keyword()) && take(peek().keyword());
    }

    public List<Lexeme> until(BooleanSupplier stop) {
        int from = at;
        while (!done() && !stop.getAsBoolean()) {
            at++;
        }
        return lexemes.subList(from, at);
    }

    public List<Lexeme> rest() {
        return until(() -> false);
    }

    public String name() {
        require(peek().isName());
        return next().text();
    }

    public List<String> names() {
        List<String> names = new ArrayList<>();
        do {
            names.add(name());
        } while (take(","));
        return names;
    }

    public TableId table(DdlSession session) {
        take(".");
        String first = name();
        return take(".") ? session.table(first, name()) : session.table(session.database(), first);
    }

    public List<Lexeme> group() {
        require(peek().isGroup());
        return next().inner();
    }

    public void require(boolean condition) {
        if (!condition) {
            throw new Unparsable(lexemes.subList(at, Math.min(at + 3, lexemes.size())));
        }
    }
}
