package io.lockstep.ddl.parse;

import io.lockstep.ddl.lex.TokenCursor;
import io.lockstep.ddl.schema.MySqlForeignKey;
import java.util.List;

/** Reads the foreign keys in the output of SHOW CREATE TABLE, whatever else is in it. */
public final class ShownForeignKeys {
    private ShownForeignKeys() {}

    public static List<MySqlForeignKey> in(String createTable, DdlSession session) {
        TokenCursor statement = TokenCursor.over(session.lexer(createTable));
        statement.until(() -> statement.peek().isGroup());
        List<Clause> clauses = statement.bracketedList(TokenCursor::untilComma).stream()
                .map(TokenCursor::new)
                .filter(item -> item.at("CONSTRAINT") && item.peek(2).is("FOREIGN"))
                .flatMap(item -> KeyParser.parse(item, session).stream())
                .toList();
        return Clause.all(clauses, Clause.AddForeignKey.class).stream()
                .map(Clause.AddForeignKey::key)
                .toList();
    }
}
