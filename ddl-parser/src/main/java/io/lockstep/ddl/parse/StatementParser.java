package io.lockstep.ddl.parse;

import static java.util.Objects.requireNonNull;

import io.lockstep.ddl.lex.Lexeme;
import io.lockstep.ddl.lex.Lexeme.TokenType;
import io.lockstep.ddl.lex.Lexer;
import io.lockstep.ddl.lex.TokenCursor;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.TableId;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Tells by its leading keywords whether a statement can change a table, and reads it only if so. */
public final class StatementParser {
    private static final Set<String> VERBS = Set.of("CREATE", "ALTER", "DROP", "RENAME");
    private static final Set<String> ADJECTIVES =
            Set.of("OR", "REPLACE", "IGNORE", "ONLINE", "UNIQUE", "FULLTEXT", "SPATIAL");
    private static final Set<String> TABLES = Set.of("TABLE", "TABLES");
    private static final Set<String> DATABASES = Set.of("DATABASE", "SCHEMA");
    private static final Set<String> INDEX_KINDS = Set.of("UNIQUE", "FULLTEXT", "SPATIAL");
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
    public static Optional<DdlStatement> read(String sql, DdlSession session, Predicate<TableId> replicated) {
        if (!concernsTables(new Lexer(sql, session).head())) {
            return Optional.empty();
        }
        Lexer lexer = new Lexer(sql, session);
        Lexeme verb = requireNonNull(lexer.next());
        StatementParser reader = new StatementParser(TokenCursor.over(lexer), session, replicated);
        return Optional.ofNullable(
                switch (verb.keyword()) {
                    case "CREATE" -> reader.create();
                    case "ALTER" -> reader.alter();
                    case "DROP" -> reader.drop();
                    case "RENAME" -> reader.rename();
                    case "TRUNCATE" -> reader.truncate();
                    default -> reader.repair();
                });
    }

    private static boolean concernsTables(TokenCursor head) {
        if (head.at("TRUNCATE") || head.at("REPAIR")) {
            return true;
        }
        if (!head.takeAny(VERBS)) {
            return false;
        }
        head.until(() -> !ADJECTIVES.contains(head.peek().keyword()));
        return head.takeAny(TABLES) || head.takeAny(DATABASES) || head.at("INDEX");
    }

    private @Nullable DdlStatement create() {
        // Some forks have this form, which drops a table.
        cursor.require(!cursor.at("OR", "REPLACE"));
        if (cursor.take("TABLE")) {
            return createTable(cursor.take("IF", "NOT", "EXISTS"));
        }
        if (cursor.takeAny(DATABASES)) {
            boolean ifMissing = cursor.take("IF", "NOT", "EXISTS");
            return new DdlStatement.CreateDatabase(session.fold(cursor.name()), ifMissing, databaseEncoding());
        }
        boolean unique = cursor.at("UNIQUE");
        cursor.takeAny(INDEX_KINDS);
        return cursor.take("INDEX") ? createIndex(unique) : null;
    }

    private @Nullable DdlStatement createTable(boolean ifMissing) {
        TableId table = cursor.table(session);
        if (!replicated.test(table)) {
            return null;
        }
        TokenCursor like =
                cursor.peek().isGroup() ? new TokenCursor(cursor.peek().inner()) : cursor;
        return like.take("LIKE")
                ? new DdlStatement.CreateLike(table, ifMissing, like.table(session))
                : new DdlStatement.CreateTable(table, ifMissing, new TableParser(cursor, session).ofCreate());
    }

    private @Nullable DdlStatement createIndex(boolean unique) {
        String name = cursor.name();
        cursor.until(() -> cursor.at("ON"));
        TableId table = on();
        if (!replicated.test(table)) {
            return null;
        }
        List<Lexeme> clause = List.of(
                Lexeme.of(TokenType.WORD, "ADD"),
                Lexeme.of(TokenType.WORD, unique ? "UNIQUE" : "INDEX"),
                Lexeme.of(TokenType.NAME, name),
                Lexeme.holding(TokenType.GROUP, cursor.group()));
        return new DdlStatement.AlterTable(table, KeyParser.read(clause, session));
    }

    private TableId on() {
        cursor.require(cursor.take("ON"));
        return cursor.table(session);
    }

    private @Nullable DdlStatement alter() {
        // Some forks have these forms, and IGNORE deletes rows.
        cursor.require(!cursor.at("IGNORE") && !cursor.at("ONLINE"));
        if (cursor.take("TABLE")) {
            TableId table = cursor.table(session);
            TableParser clauses = new TableParser(cursor, session);
            return new DdlStatement.AlterTable(
                    table, replicated.test(table) ? clauses.ofAlter() : clauses.ofOutsider());
        }
        if (!cursor.takeAny(DATABASES)) {
            return null;
        }
        boolean unnamed = DATABASE_OPTIONS.contains(cursor.peek().keyword())
                || cursor.peek(1).is("=")
                || cursor.peek(1).type() == TokenType.STRING
                || (cursor.at("CHARSET")
                        && !DATABASE_OPTIONS.contains(cursor.peek(1).keyword()));
        return new DdlStatement.AlterDatabase(
                session.fold(unnamed ? session.database() : cursor.name()), databaseEncoding());
    }

    private CharsetSpec databaseEncoding() {
        CharsetSpec encoding = CharsetSpec.INHERITED;
        while (!cursor.done()) {
            Optional<CharsetSpec> option = CharsetSpec.read(cursor);
            if (option.isPresent()) {
                encoding = encoding.and(option.get());
            } else {
                cursor.next();
            }
        }
        return encoding;
    }

    private @Nullable DdlStatement drop() {
        if (cursor.takeAny(TABLES)) {
            cursor.take("IF", "EXISTS");
            List<TableId> tables = tables();
            cursor.takeAny(Set.of("RESTRICT", "CASCADE"));
            return whole(new DdlStatement.DropTables(tables));
        }
        if (cursor.takeAny(DATABASES)) {
            cursor.take("IF", "EXISTS");
            return whole(new DdlStatement.DropDatabase(session.fold(cursor.name())));
        }
        if (!cursor.take("INDEX")) {
            return null;
        }
        Clause clause = new Clause.DropIndex(cursor.name());
        return new DdlStatement.AlterTable(on(), List.of(clause));
    }

    private @Nullable DdlStatement rename() {
        if (!cursor.takeAny(TABLES)) {
            return null;
        }
        List<SchemaChange.Rename> steps = new ArrayList<>();
        do {
            TableId from = cursor.table(session);
            cursor.require(cursor.take("TO"));
            steps.add(new SchemaChange.Rename(from, cursor.table(session)));
        } while (cursor.take(","));
        return whole(new DdlStatement.RenameTables(steps));
    }

    private DdlStatement truncate() {
        cursor.take("TABLE");
        return whole(new DdlStatement.TruncateTable(cursor.table(session)));
    }

    private DdlStatement repair() {
        cursor.require(cursor.takeAny(TABLES));
        return new DdlStatement.RepairTables(tables());
    }

    private List<TableId> tables() {
        List<TableId> tables = new ArrayList<>();
        do {
            tables.add(cursor.table(session));
        } while (cursor.take(","));
        return tables;
    }

    private DdlStatement whole(DdlStatement statement) {
        cursor.require(cursor.done());
        return statement;
    }
}
