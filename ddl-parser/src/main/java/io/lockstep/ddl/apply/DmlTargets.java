package io.lockstep.ddl.apply;

import static java.util.Objects.requireNonNull;

import io.lockstep.ddl.lex.Lexer;
import io.lockstep.ddl.lex.Token;
import io.lockstep.ddl.lex.TokenCursor;
import io.lockstep.ddl.parse.DdlSession;
import io.lockstep.ddl.schema.MySqlSchema;
import io.lockstep.ddl.schema.MySqlTable;
import io.lockstep.model.TableId;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Finds the tables that a statement names. It streams the tokens, since DML logged as a statement can be huge. */
public final class DmlTargets {
    /** MySQL logs a stored function that changes rows as a SELECT of it. */
    private static final Set<String> CALLS = Set.of("SELECT", "DO", "CALL");

    private static final Set<String> INSERTS = Set.of("INSERT", "REPLACE");
    private static final Set<String> OTHERS = Set.of("UPDATE", "DELETE", "LOAD", "WITH");
    private static final Set<String> MODIFIERS =
            Set.of("LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED", "QUICK", "IGNORE", "INTO", "FROM");

    private DmlTargets() {}

    public static boolean isDml(String sql, DdlSession session) {
        Token verb = session.lexer(sql).next();
        return verb != null && Stream.of(CALLS, INSERTS, OTHERS).anyMatch(verbs -> verbs.contains(verb.keyword()));
    }

    /** The replicated tables that DML may change, itself or by cascades. It does not see through triggers. */
    public static List<TableId> targets(
            MySqlSchema schema, String sql, DdlSession session, Predicate<TableId> replicated) {
        TokenCursor head = session.lexer(sql).head();
        String verb = head.next().keyword();
        head.until(() -> !head.atAny(MODIFIERS));
        boolean named =
                !verb.equals("LOAD") && !verb.equals("WITH") && head.peek().isName();
        TableId first = named ? firstTable(head, session) : null;
        // A replicated name with no definition is a view or an alias, and may stand for any table.
        if (CALLS.contains(verb)
                || (first != null && replicated.test(first) && !schema.tables().containsKey(first))) {
            return tablesWhere(schema, id -> true);
        }
        Set<TableId> targets =
                new HashSet<>(first != null && INSERTS.contains(verb) ? Set.of(first) : names(schema, sql, session));
        boolean grew = true;
        while (grew) {
            grew = targets.addAll(tablesWhere(
                    schema, id -> isChild(requireNonNull(schema.tables().get(id)), targets)));
        }
        return tablesWhere(schema, targets::contains);
    }

    private static TableId firstTable(TokenCursor head, DdlSession session) {
        boolean qualified = head.peek(1).is(".") && head.peek(2).isName();
        return qualified ? session.table(head) : session.table(session.database(), head.name());
    }

    private static boolean isChild(MySqlTable table, Set<TableId> parents) {
        return table.foreignKeys().stream().anyMatch(key -> parents.contains(key.parent()) && key.cascades());
    }

    public static List<TableId> mentioned(MySqlSchema schema, String sql, DdlSession session) {
        return tablesWhere(schema, names(schema, sql, session)::contains);
    }

    /** The replicated tables, and parents of theirs, that the statement names. */
    private static Set<TableId> names(MySqlSchema schema, String sql, DdlSession session) {
        Set<TableId> wanted = new HashSet<>(schema.tables().keySet());
        schema.tables().values().forEach(table -> table.foreignKeys().forEach(key -> wanted.add(key.parent())));
        Set<TableId> found = new HashSet<>();
        Lexer lexer = session.lexer(sql);
        String previous = session.database();
        boolean qualified = false;
        for (Token next = lexer.next(); next != null; next = lexer.next()) {
            if (next.isName()) {
                TableId id = session.table(qualified ? previous : session.database(), next.text());
                if (wanted.contains(id)) {
                    found.add(id);
                }
                previous = next.text();
            }
            qualified = next.is(".");
        }
        return found;
    }

    private static List<TableId> tablesWhere(MySqlSchema schema, Predicate<TableId> wanted) {
        return schema.tables().keySet().stream()
                .filter(wanted)
                .sorted(MySqlSchema.BY_NAME)
                .toList();
    }
}
