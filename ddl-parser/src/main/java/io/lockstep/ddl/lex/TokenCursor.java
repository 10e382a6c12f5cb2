package io.lockstep.ddl.lex;

import io.lockstep.ddl.lex.Token.TokenType;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Function;

/**
 * A parser's position in a list of tokens, where each pair of brackets is one token. The {@code at} methods only look,
 * the {@code take} methods advance if they match, and those that return a value throw {@link Unparsable} if it is not
 * there.
 */
public final class TokenCursor {
    /** Only expressions nest deeper. Their brackets stay symbols, so no statement can exhaust the stack. */
    private static final int MAX_DEPTH = 8;

    /** It bounds memory, far above an ENUM or a partition list of the greatest length. */
    private static final int MAX_TOKENS = 500_000;

    private static final Token END = Token.of(TokenType.SYMBOL, "");

    private final List<Token> tokens;
    private int at;

    public TokenCursor(List<Token> tokens) {
        this.tokens = tokens;
    }

    /** Reads the lexer to its end. */
    public static TokenCursor over(Lexer lexer) {
        return new TokenCursor(nest(lexer, 0));
    }

    /** Over text from {@code information_schema} or {@link Token#sql}, which no {@code sql_mode} affects. */
    public static TokenCursor over(String text) {
        return over(new Lexer(text, 0, 0));
    }

    private static List<Token> nest(Lexer lexer, int depth) {
        List<Token> tokens = new ArrayList<>();
        int open = 0;
        for (Token next = lexer.next(); next != null; next = lexer.next()) {
            if (lexer.count() > MAX_TOKENS) {
                throw new Unparsable("it has more than " + MAX_TOKENS + " words");
            }
            if (next.is(")") && open == 0 && depth > 0) {
                return tokens;
            }
            if (next.is("(") && depth < MAX_DEPTH) {
                tokens.add(new Token(TokenType.GROUP, "", nest(lexer, depth + 1)));
            } else if (!next.is(";")) {
                open += next.is("(") ? 1 : next.is(")") ? -1 : 0;
                tokens.add(next);
            }
        }
        if (depth > 0) {
            // An unclosed bracket leaves a symbol that no list accepts.
            tokens.add(Token.of(TokenType.SYMBOL, "("));
        }
        return tokens;
    }

    public boolean done() {
        return at >= tokens.size();
    }

    public Token peek() {
        return peek(0);
    }

    /** Past the end there is an empty symbol. */
    public Token peek(int ahead) {
        return at + ahead < tokens.size() ? tokens.get(at + ahead) : END;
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

    public boolean atAny(Set<String> keywords) {
        return keywords.contains(peek().keyword());
    }

    public boolean take(String... keywords) {
        return advanceIf(at(keywords), keywords.length);
    }

    public boolean takeAny(Set<String> keywords) {
        return advanceIf(atAny(keywords), 1);
    }

    public boolean takeGroup() {
        return advanceIf(peek().isGroup(), 1);
    }

    private boolean advanceIf(boolean found, int count) {
        at += found ? count : 0;
        return found;
    }

    public Token next() {
        require(!done() && peek().type() != TokenType.UNCLOSED);
        return tokens.get(at++);
    }

    public Token next(TokenType type) {
        require(peek().type() == type);
        return next();
    }

    public String name() {
        require(peek().isName());
        return next().text();
    }

    /** {@code [=] value} */
    public String optionValue() {
        take("=");
        return next().text();
    }

    /** What the next pair of brackets holds. */
    public List<Token> group() {
        return next(TokenType.GROUP).inner();
    }

    public List<Token> until(BooleanSupplier stop) {
        int from = at;
        while (!done() && !stop.getAsBoolean()) {
            at++;
        }
        return tokens.subList(from, at);
    }

    public List<Token> rest() {
        return until(() -> false);
    }

    public List<Token> untilComma() {
        return until(() -> at(","));
    }

    /** {@code item, ...} */
    public <T> List<T> list(Function<TokenCursor, T> item) {
        List<T> items = new ArrayList<>();
        do {
            items.add(item.apply(this));
        } while (take(","));
        return items;
    }

    /** {@code (item, ...)} */
    public <T> List<T> bracketedList(Function<TokenCursor, T> item) {
        TokenCursor inner = new TokenCursor(group());
        List<T> items = inner.list(item);
        inner.require(inner.done());
        return items;
    }

    public void expect(String... keywords) {
        require(take(keywords));
    }

    public void require(boolean condition) {
        if (!condition) {
            throw unparsable();
        }
    }

    /** Quotes the tokens that come next. */
    public Unparsable unparsable() {
        String near = Token.sql(tokens.subList(at, Math.min(at + 3, tokens.size())));
        return new Unparsable(done() ? "it ends too early" : "it is not understood near " + near);
    }
}
