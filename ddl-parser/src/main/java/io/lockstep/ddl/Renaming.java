package io.lockstep.ddl;

import static java.util.Objects.requireNonNullElse;

import io.lockstep.ddl.lex.Unparsable;
import io.lockstep.ddl.parse.Clause;
import io.lockstep.ddl.parse.DdlSession;
import io.lockstep.ddl.parse.DdlStatement;
import io.lockstep.ddl.parse.StatementParser;
import io.lockstep.model.TableId;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** A table or column that a statement renames, or a table that it clones, whether or not it is replicated. */
public sealed interface Renaming {
    /** From the name before the statement to the one after it. */
    record OfTable(TableId from, TableId to) implements Renaming {}

    record OfColumn(TableId table, String from, String to) implements Renaming {}

    /** CREATE TABLE ... LIKE, or a table that MariaDB makes of a partition. */
    record CreatedLike(TableId original, TableId copy) implements Renaming {}

    /** The renamings in a statement. Those of columns come first, under their table's old name. */
    static List<Renaming> in(String sql, DdlSession session) {
        DdlStatement statement =
                parse(sql, session, true).or(() -> parse(sql, session, false)).orElse(null);
        List<Renaming> found = new ArrayList<>();
        if (statement instanceof DdlStatement.CreateLike like) {
            found.add(new CreatedLike(like.original(), like.table()));
        } else if (statement instanceof DdlStatement.RenameTables rename) {
            Map<TableId, TableId> origins = new LinkedHashMap<>();
            rename.steps()
                    .forEach(step ->
                            origins.put(step.to(), requireNonNullElse(origins.remove(step.from()), step.from())));
            origins.forEach((to, from) -> found.add(new OfTable(from, to)));
        } else if (statement instanceof DdlStatement.AlterTable alter) {
            for (Clause written : alter.clauses()) {
                Clause clause = written instanceof Clause.Conditional conditional ? conditional.clause() : written;
                if (clause instanceof Clause.RenameColumn rename) {
                    found.add(new OfColumn(alter.table(), rename.from(), rename.to()));
                } else if (clause instanceof Clause.ConvertTable convert) {
                    found.add(new CreatedLike(alter.table(), convert.other()));
                } else if (clause instanceof Clause.DefineColumn define && define.replaces() != null) {
                    found.add(new OfColumn(
                            alter.table(),
                            define.replaces(),
                            define.definition().column().name()));
                }
            }
            Clause.last(alter.clauses(), Clause.RenameTable.class)
                    .ifPresent(rename -> found.add(new OfTable(alter.table(), rename.to())));
        }
        return found;
    }

    /** Whether a statement that cannot be parsed has a word without which it holds no renaming. */
    static boolean mayBeIn(String sql, DdlSession session) {
        return Stream.generate(session.lexer(sql)::next)
                .takeWhile(Objects::nonNull)
                .anyMatch(token -> token.is("RENAME") || token.is("CHANGE") || token.is("LIKE"));
    }

    /** Where the {@code whole} statement cannot be parsed, a table's new name still can. */
    private static Optional<DdlStatement> parse(String sql, DdlSession session, boolean whole) {
        try {
            return StatementParser.parse(sql, session, table -> whole);
        } catch (Unparsable unparsable) {
            return Optional.empty();
        }
    }
}
