package io.lockstep.ddl.apply;

import io.lockstep.ddl.parse.CharsetSpec;
import io.lockstep.ddl.parse.Clause;
import io.lockstep.ddl.parse.DdlSession;
import io.lockstep.ddl.schema.MySqlColumn;
import io.lockstep.ddl.schema.MySqlIndex;
import io.lockstep.ddl.schema.MySqlTable;
import io.lockstep.ddl.schema.Undecidable;
import io.lockstep.model.Change;
import io.lockstep.model.ColumnOrigin;
import io.lockstep.model.SchemaChange;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Applies the clauses of a statement to one table, which keeps its old name here. */
final class TableEdit {
    /** Engines that hold just the rows written to them. The others drop rows, or show those of other tables. */
    private static final Set<String> STORING_ENGINES =
            Set.of("innodb", "myisam", "memory", "heap", "archive", "csv", "rocksdb", "ndb", "ndbcluster", "aria");

    private final MySqlTable before;
    private final List<Clause> clauses;
    private final ColumnEdit columns;
    private final MySqlTable after;

    TableEdit(MySqlTable before, List<Clause> written, Supplier<String> databaseCollation, DdlSession session) {
        List<Clause> clauses = ConditionalClauses.resolve(before, written);
        Clause.last(clauses, Clause.NeedsCatalog.class).ifPresent(clause -> {
            throw new Undecidable(clause.why());
        });
        this.before = before;
        this.clauses = clauses;
        String collation = collation(before, clauses, databaseCollation, session);
        String engine = Clause.last(clauses, Clause.SetEngine.class)
                .map(Clause.SetEngine::name)
                .orElse(before.engine());
        if (MySqlTable.isMerge(engine)) {
            throw new Undecidable("a MERGE table has no rows of its own");
        }
        this.columns = new ColumnEdit(before, clauses, collation, session);
        List<MySqlIndex> indexes = IndexEdit.apply(before, clauses, columns);
        List<String> primaryKey = indexes.stream()
                .filter(MySqlIndex::primary)
                .flatMap(index -> index.columns().stream())
                .toList();
        this.after = new MySqlTable(
                before.id(),
                columns.columns(primaryKey),
                collation,
                engine,
                indexes,
                MySqlTable.dropsForeignKeys(engine) ? List.of() : ForeignKeyEdit.apply(before, clauses, columns),
                PartitionEdit.apply(before.partitioning(), clauses),
                rowEnd());
    }

    private @Nullable String rowEnd() {
        String rowEnd = before.rowEnd();
        List<Clause.SetVersioning> changes = Clause.all(clauses, Clause.SetVersioning.class);
        if (rowEnd != null && !rowEnd.isEmpty()) {
            // MariaDB only hides the period's columns when they are dropped from a table that stays versioned.
            rowEnd = columns.successor(rowEnd)
                    .orElseThrow(() -> new Undecidable("the end of its rows' period is dropped"));
        }
        for (Clause.SetVersioning change : changes) {
            rowEnd = rowEnd != null && "".equals(change.rowEnd()) ? rowEnd : change.rowEnd();
        }
        return rowEnd;
    }

    static boolean storesRows(MySqlTable table) {
        return STORING_ENGINES.contains(table.engine().toLowerCase(Locale.ROOT));
    }

    private static String collation(
            MySqlTable before, List<Clause> clauses, Supplier<String> database, DdlSession session) {
        CharsetSpec spec = CharsetSpec.INHERITED;
        for (Clause clause : clauses) {
            if (clause instanceof Clause.DefaultCharset option) {
                spec = spec.and(option.charset());
            } else if (clause instanceof Clause.ConvertCharset convert) {
                spec = spec.and(convert.charset());
            }
        }
        if ("default".equals(spec.charset())) {
            return new CharsetSpec(null, spec.collation()).resolve(database, session);
        }
        return spec.resolve(before.columns().isEmpty() ? database : before::collation, session);
    }

    MySqlTable after() {
        return after;
    }

    ColumnEdit columns() {
        return columns;
    }

    Map<String, ColumnOrigin> origins() {
        return columns.origins(after.columns(), before);
    }

    /** What became of whole rows. */
    List<SchemaChange> rowChanges(Predicate<String> replicated) {
        List<SchemaChange> changes = new ArrayList<>(PartitionEdit.lostRows(before, clauses, replicated));
        for (Clause clause : clauses) {
            if (clause instanceof Clause.RemoveRows) {
                changes.add(new SchemaChange.Truncate(before.id()));
            } else if (clause instanceof Clause.ReplaceRows replace) {
                changes.add(new Change.RequestBackfill(before.id(), replace.how() + " replaced its rows"));
            } else if (clause instanceof Clause.Exchange) {
                changes.add(new Change.RequestBackfill(before.id(), "EXCHANGE PARTITION replaced its rows"));
            } else if (clause instanceof Clause.SetEngine && !(storesRows(before) && storesRows(after))) {
                changes.add(new Change.RequestBackfill(before.id(), "its engine became " + after.engine()));
            }
        }
        if (before.key().stream().anyMatch(this::sortsDifferently)) {
            changes.add(new Change.RequestBackfill(before.id(), "its key sorts in another order"));
        }
        return changes;
    }

    /** A running backfill goes by the key's order. ENUM and SET sort by their labels' positions. */
    private boolean sortsDifferently(String keyColumn) {
        MySqlColumn old = before.column(keyColumn).orElseThrow();
        return columns.successor(keyColumn)
                .filter(after.key()::contains)
                .flatMap(after::column)
                .filter(now -> !Objects.equals(old.collation(), now.collation())
                        || Collections.indexOfSubList(now.labels(), old.labels()) != 0
                        || old.labels().isEmpty() != now.labels().isEmpty())
                .isPresent();
    }
}
