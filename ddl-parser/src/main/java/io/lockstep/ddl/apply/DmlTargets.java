package io.lockstep.ddl.apply;

import io.lockstep.ddl.lex.Lexer;
import io.lockstep.ddl.lex.Token;
import io.lockstep.ddl.lex.TokenCursor;
import io.lockstep.ddl.parse.DdlSession;
import io.lockstep.ddl.schema.MySqlSchema;
import io.lockstep.model.TableId;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Finds the tables that a statement names. It streams the tokens, since DML logged as a statement can be huge. */
public final class DmlTargets {
    /** MySQL logs a stored function that changes rows as a SELECT of it. */
    private static final Set<String> CALLS = Set.of("SELECT", "DO", "CALL");

    private static final Set<String> INSERTS = Set.of("INSERT", "REPLACE");
    private static final Set<String> OTHERS = Set.of("UPDATE", "DELETE", "LOAD", "WITH");
    private static final Set<String> MODIFIERS =
            Set.of("LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED", "QUICK", "IGNORE", "INTO", "FROM");
    private static final Set<String> AFTER_ONE_TABLE = Set.of("SET", "WHERE", "ORDER", "LIMIT");

    private DmlTargets() {}

    public static boolean isDml(String sql, DdlSession session) {
        Lexer lexer = session.lexer(sql);
        Token verb = lexer.next();
        if (verb != null && verb.is("ANALYZE")) {
            // On MariaDB, it runs the DML that it analyzes.
            TokenCursor head = lexer.head();
            return !head.at("TABLE") && !head.at("TABLES");
        }
        return verb != null && Stream.of(CALLS, INSERTS, OTHERS).anyMatch(verbs -> verbs.contains(verb.keyword()));
    }

    /** The one table or view that DML writes to by name. Empty if it may write to several, or only calls a function. */
    public static Optional<TableId> target(String sql, DdlSession session) {
        TokenCursor head = session.lexer(sql).head();
        String verb = head.next().keyword();
        head.until(() -> !head.atAny(MODIFIERS));
        if (verb.equals("LOAD")) {
            head.until(() -> head.at("INTO", "TABLE"));
            return head.take("INTO", "TABLE") ? table(head, session) : Optional.empty();
        }
        if (INSERTS.contains(verb)) {
            return table(head, session);
        }
        Optional<TableId> first =
                verb.equals("UPDATE") || verb.equals("DELETE") ? table(head, session) : Optional.empty();
        head.take("AS");
        boolean aliased = head.peek().isName() && !head.atAny(AFTER_ONE_TABLE);
        return first.filter(id -> head.done()
                || AFTER_ONE_TABLE.contains(head.peek(aliased ? 1 : 0).keyword()));
    }

    /** Whether DML on this table surely calls no function, and reads no view that might. */
    public static boolean callsNothing(String sql, DdlSession session, TableId target) {
        Lexer lexer = session.lexer(sql);
        boolean pastTarget = false;
        boolean callable = false;
        for (Token next = lexer.next(); next != null; next = lexer.next()) {
            if (next.is("SELECT") || next.is("TABLE") || (callable && next.is("("))) {
                return false;
            }
            boolean isTarget = !pastTarget && next.isName() && next.text().equalsIgnoreCase(target.name());
            pastTarget |= isTarget;
            callable = next.isName() && !isTarget && !next.is("VALUES") && !next.is("IN");
        }
        return true;
    }

    /** The table that the statement empties, if it is a TRUNCATE. */
    public static Optional<TableId> truncated(String sql, DdlSession session) {
        TokenCursor head = session.lexer(sql).head();
        return head.take("TRUNCATE", "TABLE") || head.take("TRUNCATE") ? table(head, session) : Optional.empty();
    }

    private static Optional<TableId> table(TokenCursor head, DdlSession session) {
        boolean named =
                head.peek().isName() && (!head.peek(1).is(".") || head.peek(2).isName());
        return named ? Optional.of(session.table(head)) : Optional.empty();
    }

    /** The replicated tables whose names occur in any statement. */
    public static List<TableId> mentioned(MySqlSchema schema, String sql, DdlSession session) {
        Set<TableId> found = new HashSet<>();
        Lexer lexer = session.lexer(sql);
        String previous = session.database();
        boolean qualified = false;
        for (Token next = lexer.next(); next != null; next = lexer.next()) {
            if (next.isName()) {
                TableId id = session.table(qualified ? previous : session.database(), next.text());
                if (schema.tables().containsKey(id)) {
                    found.add(id);
                }
                previous = next.text();
            }
            qualified = next.is(".");
        }
        return found.stream().sorted(MySqlSchema.BY_NAME).toList();
    }
}
