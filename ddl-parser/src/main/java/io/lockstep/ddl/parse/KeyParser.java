package io.lockstep.ddl.parse;

import io.lockstep.ddl.lex.TokenCursor;
import io.lockstep.ddl.schema.MySqlForeignKey;
import io.lockstep.ddl.schema.MySqlForeignKey.ReferentialAction;
import io.lockstep.ddl.schema.MySqlIndex;
import io.lockstep.model.TableId;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Parses the definition of an index, a foreign key or a check. */
final class KeyParser {
    /** All are reserved, so none can be the unquoted name of a column or a constraint. */
    static final Set<String> FIRST_WORDS =
            Set.of("CHECK", "CONSTRAINT", "FOREIGN", "FULLTEXT", "INDEX", "KEY", "PRIMARY", "SPATIAL", "UNIQUE");

    static final Set<String> INDEX_KINDS = Set.of("UNIQUE", "FULLTEXT", "SPATIAL", "VECTOR");
    static final Set<String> INDEX_OR_KEY = Set.of("INDEX", "KEY");

    /** From this version on, MariaDB does not name a foreign key after its table. */
    private static final int NUMBERED_FOREIGN_KEYS = 120100;

    private KeyParser() {}

    /** Whether a key comes next, rather than a column. VECTOR is not reserved. */
    static boolean isNext(TokenCursor cursor) {
        return cursor.atAny(FIRST_WORDS)
                || (cursor.at("VECTOR")
                        && (cursor.peek(1).isGroup()
                                || cursor.peek(1).is("INDEX")
                                || cursor.peek(1).is("KEY")));
    }

    static List<Clause> parse(TokenCursor cursor, DdlSession session) {
        String constraint = constraintName(cursor);
        if (cursor.take("CHECK")) {
            cursor.untilComma();
            return List.of();
        }
        if (cursor.take("FOREIGN", "KEY")) {
            boolean conditional = session.takeOwn(cursor, "IF", "NOT", "EXISTS");
            String index = indexName(cursor);
            String name = constraint == null ? index : constraint;
            List<String> columns = keyParts(cursor);
            return Clause.conditional(
                    conditional,
                    List.of(
                            references(
                                    cursor,
                                    Objects.requireNonNullElse(session.mariaDb() ? name : constraint, ""),
                                    columns,
                                    session),
                            new Clause.AddIndex(name, false, columns, true)));
        }
        boolean primary = cursor.take("PRIMARY", "KEY");
        boolean unique = cursor.at("UNIQUE");
        cursor.require(primary || unique || constraint == null);
        boolean special = cursor.takeAny(INDEX_KINDS);
        cursor.require(primary || cursor.takeAny(INDEX_OR_KEY) || special);
        boolean conditional = session.takeOwn(cursor, "IF", "NOT", "EXISTS");
        String index = indexName(cursor);
        String name = primary ? MySqlIndex.PRIMARY : index == null ? constraint : index;
        Clause add = new Clause.AddIndex(name, primary || unique, keyParts(cursor), false);
        // No index option affects columns or rows.
        cursor.until(() -> cursor.at(",") || cursor.at("REFERENCES"));
        return Clause.conditional(conditional, List.of(add));
    }

    /** {@code [CONSTRAINT [name]]} */
    static @Nullable String constraintName(TokenCursor cursor) {
        return (cursor.take("CONSTRAINT", "IF", "NOT", "EXISTS") || cursor.take("CONSTRAINT"))
                        && !cursor.atAny(FIRST_WORDS)
                ? cursor.name()
                : null;
    }

    /** {@code [name] [USING method]}. After a name, TYPE means USING. */
    private static @Nullable String indexName(TokenCursor cursor) {
        String name = cursor.peek().isGroup() || cursor.at("USING") ? null : cursor.name();
        if (cursor.take("USING") || cursor.take("TYPE")) {
            cursor.name();
        }
        return name;
    }

    /** {@code (column [(length)] [ASC | DESC], ...)}, where a bracketed expression may stand for a column. */
    static List<String> keyParts(TokenCursor cursor) {
        return cursor.bracketedList(part -> {
            String column = part.takeGroup() ? MySqlIndex.EXPRESSION : part.name();
            part.takeGroup();
            part.takeAny(Set.of("ASC", "DESC"));
            // This names a period, for whose columns the catalog is asked.
            part.take("WITHOUT", "OVERLAPS");
            return column;
        });
    }

    /** {@code REFERENCES table [(columns)] [MATCH type] [ON DELETE action] [ON UPDATE action]} */
    static Clause references(TokenCursor cursor, String name, List<String> columns, DdlSession session) {
        cursor.expect("REFERENCES");
        // An unqualified parent is in its child's database, which is filled in once the child is known.
        TableId parent = cursor.peek(1).is(".") ? session.table(cursor) : session.table("", cursor.name());
        // MySQL takes the parent's primary key, and MariaDB its columns of the same names.
        List<String> implied = session.mariaDb() ? columns : List.of();
        List<String> parentColumns = cursor.peek().isGroup() ? keyParts(cursor) : implied;
        if (cursor.take("MATCH")) {
            cursor.name();
        }
        ReferentialAction onDelete = ReferentialAction.NO_ACTION;
        ReferentialAction onUpdate = ReferentialAction.NO_ACTION;
        while (cursor.take("ON")) {
            if (cursor.take("DELETE")) {
                onDelete = action(cursor);
            } else {
                cursor.expect("UPDATE");
                onUpdate = action(cursor);
            }
        }
        if (session.mariaDb() && name.isEmpty() && session.serverVersion() >= NUMBERED_FOREIGN_KEYS) {
            return new Clause.NeedsCatalog("the server numbers its foreign key");
        }
        return new Clause.AddForeignKey(new MySqlForeignKey(name, columns, parent, parentColumns, onDelete, onUpdate));
    }

    private static ReferentialAction action(TokenCursor cursor) {
        for (ReferentialAction action : ReferentialAction.values()) {
            if (cursor.take(action.name().split("_"))) {
                return action;
            }
        }
        throw cursor.unparsable();
    }
}
