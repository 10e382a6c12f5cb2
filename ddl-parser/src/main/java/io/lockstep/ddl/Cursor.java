package io.lockstep.ddl;

import io.lockstep.ddl.Lexeme.Kind;
import io.lockstep.model.TableId;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;

/** Walks over lexemes, in which each pair of brackets is one group. */
final class Cursor {
    /** Only expressions nest deeper. Their brackets stay symbols, so no statement can exhaust the stack. */
    private static final int MAX_DEPTH = 8;

    /** It bounds memory, far above an ENUM or a partition list of the greatest length. */
    private static final int MAX_LEXEMES = 500_000;

    private static final Lexeme END = Lexeme.of(Kind.SYMBOL, "");

    private final List<Lexeme> lexemes;
    private int at;

    Cursor(List<Lexeme> lexemes) {
        this.lexemes = lexemes;
    }

    /** Over the rest of the lexer's statement. */
    static Cursor over(Lexer lexer) {
        return new Cursor(nest(lexer, 0));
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
                lexemes.add(Lexeme.holding(Kind.GROUP, nest(lexer, depth + 1)));
            } else if (!next.is(";")) {
                open += next.is("(") ? 1 : next.is(")") ? -1 : 0;
                lexemes.add(next);
            }
        }
        if (depth > 0) {
            lexemes.add(Lexeme.of(Kind.SYMBOL, "("));
        }
        return lexemes;
    }

    /** The parts between commas. */
    static List<List<Lexeme>> split(List<Lexeme> lexemes) {
        Cursor cursor = new Cursor(lexemes);
        List<List<Lexeme>> parts = new ArrayList<>();
        do {
            parts.add(cursor.until(() -> cursor.at(",")));
        } while (cursor.take(","));
        return parts;
    }

    boolean done() {
        return at >= lexemes.size();
    }

    Lexeme peek() {
        return peek(0);
    }

    /** Outside the lexemes there is an empty symbol. */
    Lexeme peek(int ahead) {
        int index = at + ahead;
        return index >= 0 && index < lexemes.size() ? lexemes.get(index) : END;
    }

    Lexeme next() {
        require(!done() && peek().kind() != Kind.UNCLOSED);
        return lexemes.get(at++);
    }

    /** Whether these keywords come next, one after the other. */
    boolean at(String... keywords) {
        for (int i = 0; i < keywords.length; i++) {
            if (!peek(i).is(keywords[i])) {
                return false;
            }
        }
        return true;
    }

    boolean take(String... keywords) {
        boolean found = at(keywords);
        if (found) {
            at += keywords.length;
        }
        return found;
    }

    boolean takeAny(Set<String> keywords) {
        return keywords.contains(peek().keyword()) && take(peek().keyword());
    }

    List<Lexeme> until(BooleanSupplier stop) {
        int from = at;
        while (!done() && !stop.getAsBoolean()) {
            at++;
        }
        return lexemes.subList(from, at);
    }

    List<Lexeme> rest() {
        return until(() -> false);
    }

    String name() {
        require(peek().isName());
        return next().text();
    }

    List<String> names() {
        List<String> names = new ArrayList<>();
        do {
            names.add(name());
        } while (take(","));
        return names;
    }

    TableId table(Session session) {
        take(".");
        String first = name();
        return take(".") ? session.table(first, name()) : session.table(session.database(), first);
    }

    List<Lexeme> group() {
        require(peek().isGroup());
        return next().inner();
    }

    void require(boolean condition) {
        if (!condition) {
            throw new Unparsable(lexemes.subList(at, Math.min(at + 3, lexemes.size())));
        }
    }
}
