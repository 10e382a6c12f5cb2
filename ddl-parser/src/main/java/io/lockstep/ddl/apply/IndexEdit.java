package io.lockstep.ddl.apply;

import io.lockstep.ddl.parse.Clause;
import io.lockstep.ddl.schema.MySqlIndex;
import io.lockstep.ddl.schema.MySqlIndex.Origin;
import io.lockstep.ddl.schema.MySqlTable;
import io.lockstep.ddl.schema.Undecidable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Works out the indexes after a statement, named as MySQL names them: a later DROP INDEX has only the name. */
final class IndexEdit {
    private static final String UNNAMED = "";

    private IndexEdit() {}

    static List<MySqlIndex> apply(MySqlTable before, List<Clause> clauses, ColumnEdit columns) {
        List<MySqlIndex> indexes = new ArrayList<>();
        // Dropping an index that is not known shows that some name is wrong. No unique key can be trusted then.
        boolean trusted = Clause.all(clauses, Clause.DropIndex.class).stream()
                .allMatch(drop -> isTaken(before.indexes(), drop.name()));
        for (MySqlIndex old : before.indexes()) {
            List<String> parts = old.columns().stream()
                    .flatMap(part ->
                            part.equals(MySqlIndex.EXPRESSION) ? Stream.of(part) : columns.successor(part).stream())
                    .toList();
            if (!parts.isEmpty() && !isDropped(old, clauses)) {
                Optional<String> renamed = newName(old, clauses);
                indexes.add(new MySqlIndex(
                        renamed.orElse(old.name()),
                        old.unique() && (trusted || old.primary()),
                        parts,
                        renamed.isPresent() ? Origin.DECLARED : origin(old, before)));
            }
        }
        for (Clause.AddIndex add : Clause.all(clauses, Clause.AddIndex.class)) {
            indexes.add(new MySqlIndex(
                    Objects.requireNonNullElse(add.name(), UNNAMED),
                    add.unique(),
                    add.columns().stream()
                            .map(part -> part.equals(MySqlIndex.EXPRESSION) ? part : columns.exactName(part))
                            .toList(),
                    add.implicit() ? Origin.IMPLICIT : Origin.DECLARED));
        }
        return named(IntStream.range(0, indexes.size())
                .filter(index -> !isSuperfluous(indexes, index))
                .mapToObj(indexes::get)
                .toList());
    }

    private static boolean isDropped(MySqlIndex index, List<Clause> clauses) {
        return clauses.stream()
                .anyMatch(clause -> (clause instanceof Clause.DropIndex drop && index.isCalled(drop.name()))
                        || (clause instanceof Clause.DropConstraint constraint
                                && index.unique()
                                && index.isCalled(constraint.name())));
    }

    private static Optional<String> newName(MySqlIndex index, List<Clause> clauses) {
        return Clause.all(clauses, Clause.RenameIndex.class).stream()
                .filter(rename -> index.isCalled(rename.from()))
                .map(Clause.RenameIndex::to)
                .findFirst();
    }

    /** The catalog does not say which indexes MySQL made for a foreign key, but they have its columns and its name. */
    private static Origin origin(MySqlIndex index, MySqlTable table) {
        if (index.origin() != Origin.UNKNOWN) {
            return index.origin();
        }
        boolean implicit = !index.unique()
                && table.foreignKeys().stream()
                        .anyMatch(key -> key.columns().equals(index.columns())
                                && (index.isCalled(key.name())
                                        || index.name().startsWith(key.columns().get(0))));
        return implicit ? Origin.IMPLICIT : Origin.DECLARED;
    }

    /** An implicit index goes once another begins with its columns. Of two equal implicit ones, the later stays. */
    private static boolean isSuperfluous(List<MySqlIndex> indexes, int at) {
        MySqlIndex index = indexes.get(at);
        for (int i = 0; i < indexes.size() && index.origin() == Origin.IMPLICIT; i++) {
            MySqlIndex other = indexes.get(i);
            boolean equal = other.origin() == Origin.IMPLICIT && other.columns().equals(index.columns());
            if (equal ? i > at : Collections.indexOfSubList(other.columns(), index.columns()) == 0) {
                return true;
            }
        }
        return false;
    }

    private static List<MySqlIndex> named(List<MySqlIndex> indexes) {
        List<MySqlIndex> named = new ArrayList<>();
        for (MySqlIndex index : indexes) {
            String name = index.name().equals(UNNAMED) ? freeName(named, index) : index.name();
            if (index.primary() && isTaken(named, name)) {
                throw new Undecidable("there is a primary key already");
            }
            named.add(new MySqlIndex(name, index.unique(), index.columns(), index.origin()));
        }
        return named;
    }

    private static String freeName(List<MySqlIndex> earlier, MySqlIndex index) {
        String stem = index.columns().contains(MySqlIndex.EXPRESSION)
                ? "functional_index"
                : index.columns().get(0);
        String name = stem;
        for (int number = 2; isTaken(earlier, name) || name.equalsIgnoreCase(MySqlIndex.PRIMARY); number++) {
            name = stem + "_" + number;
        }
        return name;
    }

    private static boolean isTaken(List<MySqlIndex> indexes, String name) {
        return indexes.stream().anyMatch(index -> index.isCalled(name));
    }
}
