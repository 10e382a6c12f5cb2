package io.lockstep.ddl.parse;

import static java.util.Objects.requireNonNullElse;

import io.lockstep.ddl.lex.SqlMode;
import io.lockstep.ddl.lex.Token;
import io.lockstep.ddl.lex.Token.TokenType;
import io.lockstep.ddl.lex.TokenCursor;
import io.lockstep.ddl.schema.MySqlColumn;
import io.lockstep.ddl.schema.MySqlIndex;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Parses {@code name type [attribute ...] [FIRST | AFTER column]} into the column and the keys that it declares. */
final class ColumnParser {
    /** Before this version, MySQL ignores REFERENCES in a column's definition. */
    private static final int INLINE_REFERENCES = 90000;

    private static final Set<String> LITERAL_PREFIXES = Set.of("N", "DATE", "TIME", "TIMESTAMP");
    private static final Set<TokenType> STRINGS = Set.of(TokenType.STRING, TokenType.HEX, TokenType.BITS);
    private static final Set<String> NOW = Set.of("CURRENT_TIMESTAMP", "LOCALTIME", "LOCALTIMESTAMP", "NOW");
    private static final Set<String> IGNORED_OPTIONS =
            Set.of("COLUMN_FORMAT", "ENGINE_ATTRIBUTE", "SECONDARY_ENGINE_ATTRIBUTE", "SRID", "STORAGE");

    private final TokenCursor cursor;
    private final DdlSession session;
    private final String name;
    private final DataType type;
    private final List<Clause> foreignKeys = new ArrayList<>();
    private final List<Clause> ofTable = new ArrayList<>();
    private CharsetSpec charset;
    private List<Token> defaultValue = List.of();
    /** Null while no attribute has decided it. */
    private @Nullable Boolean nullable;

    private boolean autoIncrement;
    private boolean generated;
    private boolean invisible;
    private boolean primary;
    private boolean unique;

    private ColumnParser(TokenCursor cursor, DdlSession session) {
        this.cursor = cursor;
        this.session = session;
        this.name = cursor.name();
        if (cursor.at("SERIAL")) {
            serial();
        }
        // MariaDB may name the schema of a type, which decides its meaning as an emulating mode does.
        if (session.mariaDb() && (cursor.peek(1).is(".") || SqlMode.EMULATING.in(session.sqlMode()))) {
            ofTable.add(new Clause.NeedsCatalog("its types are those of another database"));
        }
        this.type = DataType.parse(cursor, session);
        this.charset = type.charset();
    }

    /** @param replaces the column that MODIFY or CHANGE redefines; null for a new one */
    static List<Clause> parse(TokenCursor cursor, @Nullable String replaces, DdlSession session) {
        ColumnParser parser = new ColumnParser(cursor, session);
        while (!cursor.done() && !cursor.atAny(Set.of(",", "FIRST", "AFTER"))) {
            parser.attribute();
        }
        boolean first = cursor.take("FIRST");
        String after = !first && cursor.take("AFTER") ? cursor.name() : null;
        List<Clause> clauses = new ArrayList<>();
        clauses.add(new Clause.DefineColumn(replaces, parser.definition(), first, after));
        clauses.addAll(parser.ofTable);
        if (parser.primary) {
            clauses.add(new Clause.AddIndex(MySqlIndex.PRIMARY, true, List.of(parser.name), false));
        }
        if (parser.unique) {
            clauses.add(new Clause.AddIndex(null, true, List.of(parser.name), false));
        }
        if (session.serverVersion() >= INLINE_REFERENCES) {
            clauses.addAll(parser.foreignKeys);
        }
        return clauses;
    }

    /** The tokens of a literal with its sign or introducer, of a function call, or of a bracketed expression. */
    static List<Token> defaultValue(TokenCursor cursor) {
        if (cursor.at("CASE")
                || cursor.peek(2).is("FOR")
                || cursor.at("@")
                || cursor.peek(1).is(".")) {
            return expression(cursor);
        }
        List<Token> value = new ArrayList<>();
        // On MariaDB, such a word may be the name of a column.
        boolean prefix =
                cursor.atAny(LITERAL_PREFIXES) || cursor.peek().keyword().startsWith("_");
        if (cursor.at("-")
                || cursor.at("+")
                || (prefix && STRINGS.contains(cursor.peek(1).type()))) {
            value.add(cursor.next());
        }
        cursor.require(!cursor.at(","));
        value.add(cursor.next());
        value.addAll(
                cursor.until(() -> !cursor.peek().isGroup() && cursor.peek().type() != TokenType.STRING));
        return value;
    }

    /** One that MariaDB takes with no brackets: a CASE, a sequence's value, a variable or a qualified name. */
    private static List<Token> expression(TokenCursor cursor) {
        List<Token> value = new ArrayList<>();
        if (cursor.peek(2).is("FOR")) {
            cursor.next();
            cursor.expect("VALUE", "FOR");
        }
        int depth = 0;
        Token last;
        do {
            last = cursor.next();
            value.add(last);
            depth += last.is("CASE") ? 1 : last.is("END") ? -1 : 0;
        } while (depth > 0
                || last.is("@")
                || last.is(".")
                || cursor.at(".")
                || cursor.peek().isGroup());
        return List.of(new Token(TokenType.GROUP, "", value));
    }

    private void attribute() {
        if (cursor.take("NULL")) {
            nullable = true;
        } else if (cursor.take("NOT", "NULL")) {
            nullable = false;
        } else if (cursor.take("DEFAULT")) {
            defaultValue = defaultValue(cursor);
        } else if (cursor.take("AUTO_INCREMENT")) {
            autoIncrement = true;
            nullable = false;
        } else if (cursor.take("SERIAL", "DEFAULT", "VALUE")) {
            serial();
        } else if (cursor.take("PRIMARY", "KEY") || cursor.take("KEY")) {
            primary = true;
        } else if (cursor.take("UNIQUE", "KEY") || cursor.take("UNIQUE")) {
            unique = true;
        } else if (cursor.at("VISIBLE") || cursor.at("INVISIBLE")) {
            invisible = cursor.next().is("INVISIBLE");
        } else if (cursor.take("COLLATE")) {
            charset = charset.and(new CharsetSpec(null, cursor.next().text()));
        } else if (cursor.take("GENERATED", "ALWAYS", "AS") || cursor.take("AS")) {
            generated = true;
            generation();
        } else if (cursor.at("REFERENCES")) {
            references(null);
        } else if (!session.mariaDb() || !mariaDbAttribute()) {
            ignoredAttribute();
        }
    }

    private void references(@Nullable String constraint) {
        foreignKeys.add(KeyParser.references(cursor, requireNonNullElse(constraint, ""), List.of(name), session));
        foreignKeys.add(new Clause.AddIndex(constraint, false, List.of(name), true));
    }

    private void generation() {
        if (session.takeOwn(cursor, "ROW", "END")) {
            ofTable.add(new Clause.SetVersioning(name));
            nullable = false;
        } else if (session.takeOwn(cursor, "ROW", "START")) {
            nullable = false;
        } else {
            cursor.group();
            cursor.takeAny(Set.of("VIRTUAL", "STORED", "PERSISTENT"));
        }
    }

    private boolean mariaDbAttribute() {
        if (cursor.take("WITH", "SYSTEM", "VERSIONING")) {
            return ofTable.add(new Clause.SetVersioning(""));
        }
        if (cursor.at("CONSTRAINT")
                && (cursor.peek(1).is("REFERENCES") || cursor.peek(2).is("REFERENCES"))) {
            cursor.next();
            references(cursor.at("REFERENCES") ? null : cursor.name());
            return true;
        }
        if (cursor.peek(1).is("=")) {
            // An engine may define any option.
            cursor.name();
            cursor.optionValue();
            return true;
        }
        return cursor.take("WITHOUT", "SYSTEM", "VERSIONING") || cursor.take("COMPRESSED") || cursor.take("ENABLE");
    }

    /** One that affects neither the type nor existing rows. */
    private void ignoredAttribute() {
        if (cursor.takeAny(IGNORED_OPTIONS)) {
            cursor.optionValue();
        } else if (cursor.take("COMMENT")) {
            cursor.next(TokenType.STRING);
        } else if (cursor.take("ON", "UPDATE")) {
            cursor.require(cursor.takeAny(NOW));
            cursor.takeGroup();
        } else if (cursor.at("CONSTRAINT") || cursor.at("CHECK")) {
            KeyParser.constraintName(cursor);
            cursor.expect("CHECK");
            cursor.group();
        } else {
            cursor.require(cursor.take("ENFORCED")
                    || cursor.take("NOT", "ENFORCED")
                    || cursor.take("NOT", "SECONDARY")
                    || cursor.take("CLUSTERING", "KEY"));
        }
    }

    private void serial() {
        autoIncrement = true;
        nullable = false;
        unique = true;
    }

    private ColumnDefinition definition() {
        boolean oldTimestamp = type.name().equals("timestamp") && !generated && !session.explicitDefaultsForTimestamp();
        MySqlColumn column = new MySqlColumn(
                name,
                type.name(),
                type.unsigned(),
                type.length(),
                type.scale(),
                null,
                type.labels(),
                nullable == null ? !oldTimestamp : nullable,
                generated,
                autoIncrement,
                invisible);
        return new ColumnDefinition(column, charset, type.binary(), type.size(0, 0), defaultValue);
    }
}
