package io.lockstep.ddl.parse;

import io.debezium.ddl.parser.mysql.legacy.MySqlParser;
import io.debezium.ddl.parser.mysql.legacy.MySqlParser.ColumnDefinitionContext;
import io.debezium.ddl.parser.mysql.legacy.MySqlParser.IndexColumnNamesContext;
import io.debezium.ddl.parser.mysql.legacy.MySqlParser.ReferenceControlTypeContext;
import io.debezium.ddl.parser.mysql.legacy.MySqlParser.ReferenceDefinitionContext;
import io.debezium.ddl.parser.mysql.legacy.MySqlParser.UidContext;
import io.lockstep.ddl.lex.Lexeme;
import io.lockstep.ddl.schema.MySqlForeignKey;
import io.lockstep.ddl.schema.MySqlForeignKey.Rule;
import io.lockstep.ddl.schema.MySqlIndex;
import java.util.ArrayList;
import java.util.List;
import org.antlr.v4.runtime.ParserRuleContext;
import org.antlr.v4.runtime.tree.ParseTree;
import org.jspecify.annotations.Nullable;

/** Turns the parse tree of a clause about a column or a key into clauses. */
final class KeyParser {
    /** Before this version, MySQL ignores REFERENCES in a column's definition. */
    private static final int INLINE_REFERENCES = 90000;

    private final Grammar grammar;
    private final DdlSession session;
    private final ParserRuleContext tree;
    private final List<String> names;
    private final List<Clause> clauses = new ArrayList<>();

    private KeyParser(Grammar grammar, DdlSession session) {
        this.grammar = grammar;
        this.session = session;
        this.tree = grammar.parse();
        this.names = texts(tree.getRuleContexts(UidContext.class));
    }

    static List<Clause> read(List<Lexeme> clause, DdlSession session) {
        List<Lexeme> bridged = Gaps.bridge(clause);
        return bridged.isEmpty() ? List.of() : new KeyParser(new Grammar(bridged), session).read();
    }

    private List<Clause> read() {
        ColumnDefinitionContext definition = tree.getRuleContext(ColumnDefinitionContext.class, 0);
        IndexColumnNamesContext parts = tree.getRuleContext(IndexColumnNamesContext.class, 0);
        if (definition != null) {
            column(definition);
        } else if (tree instanceof MySqlParser.AlterByAddForeignKeyContext key) {
            foreignKey(key.name == null ? "" : key.name.getText(), columns(parts), key.referenceDefinition());
            index(names.isEmpty() ? null : names.get(0), false, columns(parts), true);
        } else if (parts != null) {
            // The index's own name, where there is one, follows the constraint's.
            String name = names.isEmpty() ? null : names.get(names.size() - 1);
            boolean primary = has(MySqlParser.PRIMARY);
            index(primary ? MySqlIndex.PRIMARY : name, primary || has(MySqlParser.UNIQUE), columns(parts), false);
        } else {
            clauses.add(byName());
        }
        return clauses;
    }

    private Clause byName() {
        if (tree instanceof MySqlParser.AlterByDropPrimaryKeyContext) {
            return new Clause.DropIndex(MySqlIndex.PRIMARY);
        } else if (tree instanceof MySqlParser.AlterByDropColumnContext) {
            return new Clause.DropColumn(names.get(0));
        } else if (tree instanceof MySqlParser.AlterByDropIndexContext) {
            return new Clause.DropIndex(names.get(0));
        } else if (tree instanceof MySqlParser.AlterByDropForeignKeyContext) {
            return new Clause.DropForeignKey(names.get(0));
        } else if (tree instanceof MySqlParser.AlterByDropConstraintCheckContext) {
            return new Clause.DropConstraint(names.get(0));
        } else if (tree instanceof MySqlParser.AlterByRenameColumnContext) {
            return new Clause.RenameColumn(names.get(0), names.get(1));
        } else if (tree instanceof MySqlParser.AlterByRenameIndexContext) {
            return new Clause.RenameIndex(names.get(0), names.get(1));
        } else if (has(MySqlParser.VISIBLE) || has(MySqlParser.INVISIBLE)) {
            return new Clause.SetVisibility(names.get(0), has(MySqlParser.INVISIBLE));
        } else if (has(MySqlParser.ALTER)) {
            return new Clause.ChangeDefault(names.get(0));
        }
        throw grammar.unparsable(0);
    }

    private void column(ColumnDefinitionContext definition) {
        String name = names.get(has(MySqlParser.CHANGE) ? 1 : 0);
        ColumnParser column = new ColumnParser(definition, grammar, session);
        Clause.Place place =
                new Clause.Place(has(MySqlParser.FIRST), has(MySqlParser.AFTER) ? names.get(names.size() - 1) : null);
        clauses.add(new Clause.DefineColumn(has(MySqlParser.ADD) ? null : names.get(0), column.draft(name), place));
        if (column.primary()) {
            index(MySqlIndex.PRIMARY, true, List.of(name), false);
        }
        if (column.unique()) {
            index(null, true, List.of(name), false);
        }
        if (session.serverVersion() >= INLINE_REFERENCES) {
            for (var inline : definition.getRuleContexts(MySqlParser.ReferenceColumnConstraintContext.class)) {
                foreignKey("", List.of(name), inline.referenceDefinition());
                index(null, false, List.of(name), true);
            }
        }
    }

    private void index(@Nullable String name, boolean unique, List<String> columns, boolean implicit) {
        clauses.add(new Clause.AddIndex(name, unique, columns, implicit));
    }

    private void foreignKey(String name, List<String> columns, ReferenceDefinitionContext reference) {
        List<String> parent = texts(reference.tableName().fullId().uid());
        MySqlParser.ReferenceActionContext action = reference.referenceAction();
        // An unqualified parent is in its child's database, which is filled in once the child is known.
        clauses.add(new Clause.AddForeignKey(new MySqlForeignKey(
                name,
                columns,
                session.table(parent.size() == 1 ? "" : parent.get(0), parent.get(parent.size() - 1)),
                reference.indexColumnNames() == null ? List.of() : columns(reference.indexColumnNames()),
                rule(action == null ? null : action.onDelete),
                rule(action == null ? null : action.onUpdate))));
    }

    private static Rule rule(@Nullable ReferenceControlTypeContext rule) {
        return rule == null ? Rule.NO_ACTION : Rule.of(String.join(" ", texts(rule.children)));
    }

    private static List<String> columns(IndexColumnNamesContext parts) {
        return parts.indexColumnName().stream()
                .map(part -> part.getStart().getText())
                .toList();
    }

    private static List<String> texts(List<? extends ParseTree> trees) {
        return trees.stream().map(ParseTree::getText).toList();
    }

    private boolean has(int keyword) {
        return tree.getToken(keyword, 0) != null;
    }
}
