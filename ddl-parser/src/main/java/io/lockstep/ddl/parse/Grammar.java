package io.lockstep.ddl.parse;

import io.debezium.ddl.parser.mysql.legacy.MySqlParser;
import io.debezium.ddl.parser.mysql.legacy.MySqlParser.AlterSpecificationContext;
import io.lockstep.ddl.lex.Lexeme;
import io.lockstep.ddl.lex.Lexeme.TokenType;
import io.lockstep.ddl.lex.Unparsable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.antlr.v4.runtime.BailErrorStrategy;
import org.antlr.v4.runtime.CommonToken;
import org.antlr.v4.runtime.CommonTokenStream;
import org.antlr.v4.runtime.ListTokenSource;
import org.antlr.v4.runtime.RecognitionException;
import org.antlr.v4.runtime.Token;
import org.antlr.v4.runtime.misc.ParseCancellationException;

/**
 * Parses one clause with the MIT-licensed ANTLR grammar that Debezium ships. Loading it is slow, so nothing refers to
 * this class until a replicated table's column or key is defined.
 */
final class Grammar {
    private static final Map<String, Integer> KEYWORDS = keywords();

    /** More than any clause needs besides its labels. It bounds the parser's look-ahead and its depth. */
    private static final int MAX_SYNTAX = 400;

    private final List<Lexeme> lexemes = new ArrayList<>();

    Grammar(List<Lexeme> clause) {
        flatten(clause);
    }

    AlterSpecificationContext parse() {
        if (lexemes.stream()
                        .filter(lexeme -> lexeme.type() != TokenType.STRING && !lexeme.is(","))
                        .count()
                > MAX_SYNTAX) {
            throw unparsable(0);
        }
        List<Token> tokens = lexemes.stream()
                .<Token>map(lexeme -> new CommonToken(type(lexeme), lexeme.text()))
                .toList();
        MySqlParser parser = new MySqlParser(new CommonTokenStream(new ListTokenSource(tokens)));
        parser.removeErrorListeners();
        parser.setErrorHandler(new BailErrorStrategy());
        try {
            AlterSpecificationContext tree = parser.alterSpecification();
            if (parser.getCurrentToken().getType() == Token.EOF) {
                return tree;
            }
        } catch (ParseCancellationException refused) {
            if (refused.getCause() instanceof RecognitionException cause) {
                throw unparsable(cause.getOffendingToken().getTokenIndex());
            }
        }
        throw unparsable(parser.getCurrentToken().getTokenIndex());
    }

    /** What an opaque token stands for. */
    List<Lexeme> behind(Token token) {
        return lexemes.get(token.getTokenIndex()).inner();
    }

    Unparsable unparsable(int token) {
        return new Unparsable(lexemes.subList(Math.max(0, token - 1), Math.min(token + 3, lexemes.size())));
    }

    private void flatten(List<Lexeme> nested) {
        for (Lexeme lexeme : nested) {
            if (lexeme.isGroup()) {
                lexemes.add(Lexeme.of(TokenType.SYMBOL, "("));
                flatten(lexeme.inner());
                lexemes.add(Lexeme.of(TokenType.SYMBOL, ")"));
            } else {
                lexemes.add(lexeme);
            }
        }
    }

    private static int type(Lexeme lexeme) {
        return switch (lexeme.type()) {
            case WORD -> KEYWORDS.getOrDefault(lexeme.keyword(), MySqlParser.ID);
            case SYMBOL -> "(),.".contains(lexeme.text()) ? KEYWORDS.getOrDefault(lexeme.text(), 0) : MySqlParser.SEMI;
            case UNCLOSED -> MySqlParser.SEMI;
            case NAME -> MySqlParser.ID;
            case STRING -> MySqlParser.STRING_LITERAL;
            case NUMBER, HEX, BITS -> MySqlParser.DECIMAL_LITERAL;
            // NULL is both an expression and a default value, and takes in nothing that follows it.
            case OPAQUE, GROUP -> MySqlParser.NULL_LITERAL;
        };
    }

    private static Map<String, Integer> keywords() {
        Map<String, Integer> keywords = new HashMap<>();
        for (int type = 1; type <= MySqlParser.VOCABULARY.getMaxTokenType(); type++) {
            String quoted = MySqlParser.VOCABULARY.getLiteralName(type);
            if (quoted != null) {
                keywords.put(quoted.substring(1, quoted.length() - 1), type);
            }
        }
        return Map.copyOf(keywords);
    }
}
