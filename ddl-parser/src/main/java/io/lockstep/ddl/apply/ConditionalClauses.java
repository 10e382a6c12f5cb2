package io.lockstep.ddl.apply;

import static java.util.Objects.requireNonNullElse;

import io.lockstep.ddl.parse.Clause;
import io.lockstep.ddl.schema.MySqlPartitioning;
import io.lockstep.ddl.schema.MySqlTable;
import io.lockstep.ddl.schema.Undecidable;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** Decides MariaDB's IF EXISTS and IF NOT EXISTS, which go by the table as it was before the statement. */
final class ConditionalClauses {
    private final MySqlTable before;
    private final List<Clause> written;
    private final List<Clause> kept = new ArrayList<>();

    private ConditionalClauses(MySqlTable before, List<Clause> written) {
        this.before = before;
        this.written = written.stream()
                .map(clause -> clause instanceof Clause.Conditional conditional ? conditional.clause() : clause)
                .toList();
    }

    /** The clauses that take effect. */
    static List<Clause> resolve(MySqlTable before, List<Clause> clauses) {
        ConditionalClauses resolved = new ConditionalClauses(before, clauses);
        for (Clause clause : clauses) {
            if (clause instanceof Clause.Conditional conditional) {
                resolved.decide(conditional.clause());
            } else {
                resolved.kept.add(clause);
            }
        }
        return resolved.kept;
    }

    private void decide(Clause clause) {
        MySqlPartitioning partitioning = before.partitioning();
        if (clause instanceof Clause.EmptyPartitions empty && partitioning != null) {
            kept.add(new Clause.EmptyPartitions(
                    empty.names().stream()
                            .filter(name -> partitioning.indexOf(name) >= 0)
                            .toList(),
                    empty.drop()));
        } else if (clause instanceof Clause.Reorganize add && partitioning != null) {
            if (add.into().stream().allMatch(partition -> partitioning.indexOf(partition.name()) < 0)) {
                kept.add(add);
            }
        } else if (applies(clause)) {
            kept.add(clause);
        }
    }

    private boolean applies(Clause clause) {
        if (clause instanceof Clause.DefineColumn define && define.replaces() == null) {
            String name = define.definition().column().name();
            return Clause.all(kept, Clause.DefineColumn.class).stream()
                            .noneMatch(earlier ->
                                    earlier.definition().column().name().equalsIgnoreCase(name))
                    && isFree(
                            before.column(name).isPresent(), other -> name.equalsIgnoreCase(ColumnEdit.target(other)));
        }
        String column = ColumnEdit.target(clause);
        if (column != null) {
            boolean droppedTwice = clause instanceof Clause.DropColumn && kept.contains(clause);
            if (before.column(column).isEmpty()
                    && Clause.all(written, Clause.DefineColumn.class).stream()
                            .anyMatch(other -> !other.equals(clause)
                                    && other.definition().column().name().equalsIgnoreCase(column))) {
                throw new Undecidable("a condition names a column that the same statement makes");
            }
            return before.column(column).isPresent() && !droppedTwice;
        }
        if (clause instanceof Clause.AddIndex add) {
            String name = requireNonNullElse(add.name(), add.columns().get(0));
            return Clause.all(kept, Clause.AddIndex.class).stream()
                            .noneMatch(earlier -> name.equalsIgnoreCase(requireNonNullElse(
                                    earlier.name(), earlier.columns().get(0))))
                    && isFree(
                            hasIndex(name),
                            other -> other instanceof Clause.DropIndex drop
                                    && drop.name().equalsIgnoreCase(name));
        }
        if (clause instanceof Clause.AddForeignKey add) {
            String name = add.key().name();
            if (name.isEmpty()) {
                throw new Undecidable("a condition is on a foreign key with no name");
            }
            return isFree(
                    before.foreignKeys().stream().anyMatch(key -> key.name().equalsIgnoreCase(name)),
                    other -> other instanceof Clause.DropForeignKey drop
                            && drop.name().equalsIgnoreCase(name));
        }
        // The others do nothing where their object is missing.
        return !(clause instanceof Clause.DropIndex drop) || hasIndex(drop.name());
    }

    private boolean isFree(boolean taken, Predicate<Clause> frees) {
        if (taken && written.stream().anyMatch(frees)) {
            throw new Undecidable("a condition names what the same statement drops or changes");
        }
        return !taken;
    }

    private boolean hasIndex(String name) {
        return before.indexes().stream().anyMatch(index -> index.isCalled(name));
    }
}
