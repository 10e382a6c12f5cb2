package io.lockstep.ddl.parse;

import io.lockstep.ddl.lex.Token.TokenType;
import io.lockstep.ddl.lex.TokenCursor;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.TableId;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The parser's entry. It tells by the leading keywords whether a statement can change a table, and parses it if so. */
public final class StatementParser {
    private static final Set<String> VERBS = Set.of("CREATE", "ALTER", "DROP", "RENAME");
    private static final Set<String> ADJECTIVES =
            Set.of("OR", "REPLACE", "IGNORE", "ONLINE", "UNIQUE", "FULLTEXT", "SPATIAL", "VECTOR");
    private static final Set<String> TABLES = Set.of("TABLE", "TABLES");
    private static final Set<String> DATABASES = Set.of("DATABASE", "SCHEMA");
    private static final Set<String> DATABASE_OPTIONS = Set.of("DEFAULT", "CHARACTER", "CHAR", "COLLATE", "READ");

    private final TokenCursor cursor;
    private final DdlSession session;
    private final Predicate<TableId> replicated;

    private StatementParser(TokenCursor cursor, DdlSession session, Predicate<TableId> replicated) {
        this.cursor = cursor;
        this.session = session;
        this.replicated = replicated;
    }

    /** Empty for routines, views, users, temporary tables and all else that leaves tables as they are. */
    public static Optional<DdlStatement> parse(String sql, DdlSession session, Predicate<TableId> replicated) {
        if (!concernsTables(session.lexer(sql).head())) {
            return Optional.empty();
        }
        TokenCursor cursor = TokenCursor.over(session.lexer(sql));
        StatementParser parser = new StatementParser(cursor, session, replicated);
        return Optional.ofNullable(
                switch (cursor.next().keyword()) {
                    case "CREATE" -> parser.create();
                    case "ALTER" -> parser.alter();
                    case "DROP" -> parser.drop();
                    case "RENAME" -> parser.rename();
                    case "TRUNCATE" -> parser.truncate();
                    default -> parser.repair();
                });
    }

    /** Whether it is one that creates, alters or empties one table, by its first words alone. */
    public static boolean concernsOneTable(String sql, DdlSession session) {
        TokenCursor head = session.lexer(sql).head();
        boolean takesLists = head.at("DROP") || head.at("RENAME") || head.at("REPAIR");
        return concernsTables(head) && (head.at("INDEX") || !(takesLists || head.atAny(DATABASES)));
    }

    private static boolean concernsTables(TokenCursor head) {
        if (head.at("TRUNCATE") || head.at("REPAIR")) {
            return true;
        }
        if (!head.takeAny(VERBS)) {
            return false;
        }
        head.until(() -> !head.atAny(ADJECTIVES));
        return head.atAny(TABLES) || head.atAny(DATABASES) || head.at("INDEX") || head.at("SEQUENCE");
    }

    private @Nullable DdlStatement create() {
        boolean replace = session.takeOwn(cursor, "OR", "REPLACE");
        cursor.require(!cursor.at("OR", "REPLACE"));
        if (cursor.take("SEQUENCE")) {
            // A sequence is not replicated, but may take a table's place.
            return replace ? new DdlStatement.DropTables(List.of(session.table(cursor))) : null;
        }
        if (cursor.take("TABLE")) {
            return createTable(cursor.take("IF", "NOT", "EXISTS"));
        }
        if (cursor.takeAny(DATABASES)) {
            boolean ifMissing = cursor.take("IF", "NOT", "EXISTS");
            String name = session.fold(cursor.name());
            return replace
                    ? new DdlStatement.ReplaceDatabase(name, databaseCharset())
                    : new DdlStatement.CreateDatabase(name, ifMissing, databaseCharset());
        }
        boolean unique = cursor.at("UNIQUE");
        cursor.takeAny(KeyParser.INDEX_KINDS);
        return cursor.take("INDEX") ? createIndex(unique, replace) : null;
    }

    private @Nullable DdlStatement createTable(boolean ifMissing) {
        TableId table = session.table(cursor);
        if (!replicated.test(table)) {
            return null;
        }
        TokenCursor like =
                cursor.peek().isGroup() ? new TokenCursor(cursor.peek().inner()) : cursor;
        return like.take("LIKE")
                ? new DdlStatement.CreateLike(table, ifMissing, session.table(like))
                : new DdlStatement.CreateTable(table, ifMissing, new TableParser(cursor, session).create());
    }

    private @Nullable DdlStatement createIndex(boolean unique, boolean replace) {
        boolean conditional = session.takeOwn(cursor, "IF", "NOT", "EXISTS");
        String name = cursor.name();
        cursor.until(() -> cursor.at("ON"));
        cursor.expect("ON");
        TableId table = session.table(cursor);
        if (!replicated.test(table)) {
            return null;
        }
        Clause add = new Clause.AddIndex(name, unique, KeyParser.keyParts(cursor), false);
        return new DdlStatement.AlterTable(
                table,
                replace
                        ? List.of(new Clause.Conditional(new Clause.DropIndex(name)), add)
                        : Clause.conditional(conditional, List.of(add)));
    }

    private @Nullable DdlStatement alter() {
        boolean ignore = session.takeOwn(cursor, "IGNORE");
        session.takeOwn(cursor, "ONLINE");
        ignore |= session.takeOwn(cursor, "IGNORE");
        cursor.require(!cursor.at("IGNORE") && !cursor.at("ONLINE"));
        if (cursor.take("TABLE")) {
            session.takeOwn(cursor, "IF", "EXISTS");
            TableId table = session.lockedTable(cursor);
            TableParser body = new TableParser(cursor, session);
            List<Clause> clauses = new ArrayList<>(replicated.test(table) ? body.alter() : body.alterUnreplicated());
            if (ignore) {
                // It deletes the rows that break a new key or check.
                clauses.add(new Clause.ReplaceRows("ALTER IGNORE"));
            }
            return new DdlStatement.AlterTable(table, clauses);
        }
        if (!cursor.takeAny(DATABASES)) {
            return null;
        }
        boolean unnamed = cursor.atAny(DATABASE_OPTIONS)
                || cursor.peek(1).is("=")
                || cursor.peek(1).type() == TokenType.STRING
                || (cursor.at("CHARSET")
                        && !DATABASE_OPTIONS.contains(cursor.peek(1).keyword()));
        String name = unnamed ? session.database() : cursor.name();
        return new DdlStatement.AlterDatabase(session.fold(name), databaseCharset());
    }

    private CharsetSpec databaseCharset() {
        CharsetSpec charset = CharsetSpec.INHERITED;
        while (!cursor.done()) {
            Optional<CharsetSpec> option = CharsetSpec.parse(cursor);
            if (option.isPresent()) {
                charset = charset.and(option.get());
            } else {
                cursor.next();
            }
        }
        return charset;
    }

    private @Nullable DdlStatement drop() {
        if (cursor.takeAny(TABLES)) {
            cursor.take("IF", "EXISTS");
            List<TableId> tables = cursor.list(session::lockedTable);
            cursor.takeAny(TableParser.DROP_BEHAVIOURS);
            return atEnd(new DdlStatement.DropTables(tables));
        }
        if (cursor.takeAny(DATABASES)) {
            cursor.take("IF", "EXISTS");
            return atEnd(new DdlStatement.DropDatabase(session.fold(cursor.name())));
        }
        if (!cursor.take("INDEX")) {
            return null;
        }
        boolean conditional = session.takeOwn(cursor, "IF", "EXISTS");
        Clause drop = new Clause.DropIndex(cursor.name());
        cursor.expect("ON");
        return new DdlStatement.AlterTable(session.table(cursor), Clause.conditional(conditional, List.of(drop)));
    }

    private @Nullable DdlStatement rename() {
        if (!cursor.takeAny(TABLES)) {
            return null;
        }
        session.takeOwn(cursor, "IF", "EXISTS");
        return atEnd(new DdlStatement.RenameTables(cursor.list(this::renameStep)));
    }

    private SchemaChange.Rename renameStep(TokenCursor step) {
        TableId from = session.lockedTable(step);
        step.expect("TO");
        return new SchemaChange.Rename(from, session.table(step));
    }

    private DdlStatement truncate() {
        cursor.take("TABLE");
        TableId table = session.lockedTable(cursor);
        session.takeOwn(cursor, "REUSE", "STORAGE");
        session.takeOwn(cursor, "DROP", "STORAGE");
        return atEnd(new DdlStatement.TruncateTable(table));
    }

    private @Nullable DdlStatement repair() {
        if (session.takeOwn(cursor, "VIEW")) {
            return null;
        }
        cursor.require(cursor.takeAny(TABLES));
        return new DdlStatement.RepairTables(cursor.list(session::table));
    }

    private DdlStatement atEnd(DdlStatement statement) {
        cursor.require(cursor.done());
        return statement;
    }
}
