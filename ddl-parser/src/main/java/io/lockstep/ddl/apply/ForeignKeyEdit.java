package io.lockstep.ddl.apply;

import io.lockstep.ddl.parse.Clause;
import io.lockstep.ddl.schema.MySqlColumn;
import io.lockstep.ddl.schema.MySqlForeignKey;
import io.lockstep.ddl.schema.MySqlTable;
import io.lockstep.model.TableId;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** Keeps foreign keys right through changes to their own table and to their parents. */
final class ForeignKeyEdit {
    private static final String GENERATED = "_ibfk_";

    private ForeignKeyEdit() {}

    /** Parent columns stay as written, until {@link #followColumns} and {@link #withParentColumns} resolve them. */
    static List<MySqlForeignKey> apply(MySqlTable before, List<Clause> clauses, ColumnEdit columns) {
        List<MySqlForeignKey> keys = new ArrayList<>();
        for (MySqlForeignKey old : before.foreignKeys()) {
            if (!isDropped(old, clauses)) {
                MySqlForeignKey key = old.withChild(old.name(), successors(old.columns(), columns));
                keys.add(followColumns(key, before.id(), columns));
            }
        }
        String stem = before.id().name() + GENERATED;
        long number = before.foreignKeys().stream()
                .map(MySqlForeignKey::name)
                .filter(Pattern.compile(Pattern.quote(stem) + "[1-9]\\d{0,9}").asMatchPredicate())
                .mapToLong(name -> Long.parseLong(name.substring(stem.length())))
                .max()
                .orElse(0);
        String database = Clause.last(clauses, Clause.RenameTable.class)
                .map(Clause.RenameTable::to)
                .orElse(before.id())
                .namespace();
        for (Clause.AddForeignKey add : Clause.all(clauses, Clause.AddForeignKey.class)) {
            MySqlForeignKey key = add.key();
            TableId parent = key.parent().namespace().isEmpty()
                    ? new TableId(database, key.parent().name())
                    : key.parent();
            if (key.name().isEmpty()) {
                number++;
            }
            keys.add(key.withChild(
                            key.name().isEmpty() ? stem + number : key.name(),
                            key.columns().stream().map(columns::exactName).toList())
                    .withParent(parent, key.parentColumns()));
        }
        return keys;
    }

    private static boolean isDropped(MySqlForeignKey key, List<Clause> clauses) {
        return clauses.stream()
                .anyMatch(clause -> (clause instanceof Clause.DropForeignKey drop
                                && key.name().equalsIgnoreCase(drop.name()))
                        || (clause instanceof Clause.DropConstraint constraint
                                && key.name().equalsIgnoreCase(constraint.name())));
    }

    /** After a statement that may have renamed columns of {@code parent}. */
    static MySqlForeignKey followColumns(MySqlForeignKey key, TableId parent, ColumnEdit columns) {
        return key.parent().equals(parent) ? key.withParent(parent, successors(key.parentColumns(), columns)) : key;
    }

    private static List<String> successors(List<String> names, ColumnEdit columns) {
        return names.stream().map(name -> columns.successor(name).orElse(name)).toList();
    }

    /** With its parent's columns in their own letter case. A key that names none refers to the primary key. */
    static MySqlForeignKey withParentColumns(MySqlForeignKey key, MySqlTable parent) {
        List<String> columns = key.parentColumns().stream()
                .map(name -> parent.column(name).map(MySqlColumn::name).orElse(name))
                .toList();
        return key.withParent(parent.id(), columns.isEmpty() ? parent.key() : columns);
    }

    /** A name that MySQL chose follows its table's name. */
    static MySqlForeignKey followTableName(MySqlForeignKey key, TableId from, TableId to) {
        return key.name().startsWith(from.name() + GENERATED)
                ? key.withChild(to.name() + key.name().substring(from.name().length()), key.columns())
                : key;
    }
}
