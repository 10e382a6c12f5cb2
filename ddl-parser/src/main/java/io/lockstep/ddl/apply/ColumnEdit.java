package io.lockstep.ddl.apply;

import static java.util.Objects.requireNonNull;

import io.lockstep.ddl.parse.Clause;
import io.lockstep.ddl.parse.DdlSession;
import io.lockstep.ddl.schema.Charsets;
import io.lockstep.ddl.schema.MySqlColumn;
import io.lockstep.ddl.schema.MySqlTable;
import io.lockstep.ddl.schema.StringTypes;
import io.lockstep.ddl.schema.Undecidable;
import io.lockstep.model.ColumnOrigin;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Works out the columns after a statement in MySQL's order: old columns first, each looked up by its old name. */
final class ColumnEdit {
    private static final MySqlColumn GENERATED_KEY =
            MySqlColumn.fromCatalog("my_row_id", "bigint unsigned", null, false, "auto_increment INVISIBLE");

    private final List<Clause> clauses;
    private final String collation;
    private final DdlSession session;
    private final boolean converting;
    private final List<EditedColumn> columns = new ArrayList<>();

    /**
     * @param old the column that this one was, if any
     * @param clause the one that defines it, if any
     */
    private record EditedColumn(
            MySqlColumn column, @Nullable MySqlColumn old, Clause.@Nullable DefineColumn clause) {
        String formerName() {
            return old == null ? column.name() : old.name();
        }
    }

    ColumnEdit(MySqlTable before, List<Clause> clauses, String collation, DdlSession session) {
        this.clauses = clauses;
        this.collation = collation;
        this.session = session;
        this.converting = Clause.last(clauses, Clause.ConvertCharset.class).isPresent();
        List<Clause> unmatched = new ArrayList<>(
                clauses.stream().filter(clause -> target(clause) != null).toList());
        before.columns().forEach(old -> applyToOldColumn(old, unmatched));
        if (!unmatched.isEmpty()) {
            throw new Undecidable("there is no column " + target(unmatched.get(0)));
        }
        Clause.all(clauses, Clause.DefineColumn.class).forEach(this::place);
        Clause.all(clauses, Clause.SetVisibility.class).forEach(this::setVisibility);
        if (!session.mariaDb() && hasGeneratedKey(before)) {
            // MySQL keeps that column in front, even of one that is added FIRST.
            MySqlColumn key = before.columns().get(0);
            columns.sort(Comparator.comparing(edited -> !key.equals(edited.old())));
        }
        Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        if (columns.isEmpty()
                || !columns.stream()
                        .allMatch(edited -> names.add(edited.column().name()))) {
            throw new Undecidable("a column is there already");
        }
    }

    /** Whether its key is just as {@code sql_generate_invisible_primary_key} makes it, whoever made it. */
    private static boolean hasGeneratedKey(MySqlTable table) {
        return table.columns().indexOf(GENERATED_KEY) == 0
                && table.engine().equalsIgnoreCase("InnoDB")
                && table.partitioning() == null
                && table.indexes().stream()
                        .anyMatch(index -> index.primary() && index.columns().equals(List.of(GENERATED_KEY.name())));
    }

    private void setVisibility(Clause.SetVisibility change) {
        columns.replaceAll(edited -> edited.formerName().equalsIgnoreCase(change.name())
                ? new EditedColumn(edited.column().withInvisible(change.invisible()), edited.old(), edited.clause())
                : edited);
    }

    static @Nullable String target(Clause clause) {
        if (clause instanceof Clause.DropColumn drop) {
            return drop.name();
        }
        if (clause instanceof Clause.RenameColumn rename) {
            return rename.from();
        }
        return clause instanceof Clause.DefineColumn define ? define.replaces() : null;
    }

    private void applyToOldColumn(MySqlColumn old, List<Clause> unmatched) {
        Clause clause = unmatched.stream()
                .filter(candidate -> old.name().equalsIgnoreCase(target(candidate)))
                .findFirst()
                .orElse(null);
        unmatched.remove(clause);
        if (clause instanceof Clause.DefineColumn define) {
            columns.add(defined(define, old));
        } else if (!(clause instanceof Clause.DropColumn)) {
            String name = clause instanceof Clause.RenameColumn rename ? rename.to() : old.name();
            columns.add(new EditedColumn(converted(old).named(name), old, null));
        }
    }

    private EditedColumn defined(Clause.DefineColumn define, @Nullable MySqlColumn old) {
        return new EditedColumn(define.definition().resolve(collation, converting, session), old, define);
    }

    private MySqlColumn converted(MySqlColumn old) {
        if (!converting || old.charset().equals(Charsets.BINARY)) {
            return old;
        }
        if (StringTypes.isText(old)) {
            return StringTypes.encoded(old, collation, StringTypes.maxBytes(old) / Charsets.maxBytes(old.charset()));
        }
        // MySQL does not convert labels: it reads their bytes in the new character set.
        if (!old.labels().stream()
                .allMatch(label -> Charsets.encodeAlike(old.charset(), Charsets.of(collation), label))) {
            throw new Undecidable("the labels of " + old.name() + " change their character set");
        }
        return old.retyped(old.dataType(), 0, collation, old.labels());
    }

    private void place(Clause.DefineColumn define) {
        String after = define.after();
        boolean moves = define.first() || after != null;
        if (define.replaces() != null && !moves) {
            return;
        }
        EditedColumn edited = define.replaces() == null
                ? defined(define, null)
                : columns.remove(indexOf(candidate -> define.equals(candidate.clause())));
        if (after == null) {
            columns.add(define.first() ? 0 : columns.size(), edited);
        } else {
            columns.add(indexOf(after) + 1, edited);
        }
    }

    private int indexOf(String name) {
        return indexOf(edited -> edited.column().name().equalsIgnoreCase(name));
    }

    private int indexOf(Predicate<EditedColumn> wanted) {
        return IntStream.range(0, columns.size())
                .filter(index -> wanted.test(columns.get(index)))
                .findFirst()
                .orElseThrow(() -> new Undecidable("a column that the statement names is missing"));
    }

    /** A column's new name, in the letter case that the table has. */
    String exactName(String name) {
        return columns.get(indexOf(name)).column().name();
    }

    /** Where keys that named an old column point now. They pass to a column that is added under a dropped name. */
    Optional<String> successor(String oldName) {
        return columns.stream()
                .filter(edited -> edited.formerName().equalsIgnoreCase(oldName))
                .map(edited -> edited.column().name())
                .findFirst();
    }

    /** A primary key makes its columns NOT NULL. */
    List<MySqlColumn> columns(List<String> primaryKey) {
        return columns.stream()
                .map(EditedColumn::column)
                .map(column -> primaryKey.contains(column.name()) ? column.notNull() : column)
                .toList();
    }

    /** What old rows hold, by the names of {@link #columns(List)}. */
    Map<String, ColumnOrigin> origins(List<MySqlColumn> after, MySqlTable before) {
        boolean inputsChanged = IntStream.range(0, columns.size())
                .anyMatch(index -> changesInput(columns.get(index), after.get(index), before));
        Map<String, ColumnOrigin> origins = new HashMap<>();
        for (int i = 0; i < columns.size(); i++) {
            origins.put(after.get(i).name(), origin(columns.get(i), after.get(i), inputsChanged));
        }
        return origins;
    }

    /** Whether an expression that names the column may give another result now. Even a lossless change can do that. */
    private boolean changesInput(EditedColumn edited, MySqlColumn column, MySqlTable before) {
        MySqlColumn old = edited.old();
        boolean newName = old == null || !old.name().equalsIgnoreCase(column.name());
        if (newName && before.column(column.name()).isPresent()) {
            return true;
        }
        boolean redefinesExpression = edited.clause() != null && edited.column().generated();
        return old != null
                && (redefinesExpression
                        || !Widening.keepsValues(old, column, session)
                        || !old.type().equals(column.type())
                        || !Objects.equals(old.collation(), column.collation())
                        || !old.labels().equals(column.labels())
                        || (old.dataType().equals("bit") && old.length() != column.length()));
    }

    private ColumnOrigin origin(EditedColumn edited, MySqlColumn column, boolean inputsChanged) {
        MySqlColumn old = edited.old();
        if (old != null) {
            boolean kept = Widening.keepsValues(old, column, session) && !(column.generated() && inputsChanged);
            return kept ? new ColumnOrigin.Kept(old.name()) : new ColumnOrigin.Converted(old.name());
        }
        boolean overruled = Clause.all(clauses, Clause.ChangeDefault.class).stream()
                .anyMatch(change -> change.name().equalsIgnoreCase(column.name()));
        return overruled
                ? new ColumnOrigin.Computed()
                : AddedColumnValues.origin(
                        column, requireNonNull(edited.clause()).definition().defaultValue(), session);
    }
}
