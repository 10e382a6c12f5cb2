package io.lockstep.source.shaping;

import static java.util.Objects.requireNonNull;

import io.lockstep.config.shaping.Condition;
import io.lockstep.model.Column;
import io.lockstep.model.ColumnOrigin;
import io.lockstep.model.ColumnType;
import io.lockstep.model.Row;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.Shaping;
import io.lockstep.model.TableSchema;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;

/** A table's condition, bound to its columns. */
final class RowFilter {
    /** PostgreSQL reads these as dates. */
    private static final Pattern RELATIVE_TIME =
            Pattern.compile("(?i)(?<![a-z])(now|today|tomorrow|yesterday)(?![a-z])");

    private static final Pattern TEMPORAL_WORD = Pattern.compile("(date|time).*|.*_date|ts.*range");

    private final Condition condition;
    private final TableSchema table;
    private final Map<String, String> columns = new LinkedHashMap<>();
    private final Map<String, String> renamed = new HashMap<>();
    private final Function<Row, Truth> test;
    private final boolean partial;
    private final boolean onKey;

    /** @param known the column that each of the condition's names has become, which counts if none has that name */
    RowFilter(Condition condition, TableSchema table, Map<String, String> known) {
        this.condition = condition;
        this.table = table;
        for (String name : condition.names()) {
            Optional<String> own = table.names().stream()
                    .filter(column -> condition.means(name, column))
                    .findFirst();
            Optional<String> followed = Optional.ofNullable(known.get(name))
                    .filter(column -> own.isEmpty() && table.column(column).isPresent());
            own.or(() -> followed).ifPresent(column -> columns.put(name, column));
            followed.ifPresent(column -> renamed.put(name, column));
        }
        ConditionCompiler compiler = new ConditionCompiler(condition, table, columns, !condition.postgres());
        this.test = compiler.compile();
        this.partial = compiler.partial();
        this.onKey = table.key().containsAll(columns.values());
    }

    /** Why the condition cannot be held to on this table. */
    Optional<String> problem() {
        for (String name : condition.names()) {
            if (!columns.containsKey(name) && !Condition.isKeyword(name)) {
                return Optional.of("names " + name + ", which is none of its columns");
            }
        }
        boolean relative = condition.postgres()
                && condition.terms().stream()
                        .anyMatch(term -> term.kind() == Condition.Kind.TEXT
                                && RELATIVE_TIME.matcher(term.text()).find());
        return relative && mayReadAsTime()
                ? Optional.of("has a string that may stand for the present time")
                : Optional.empty();
    }

    /** What is compiled in full compares strings only with text, and with plain dates. */
    private boolean mayReadAsTime() {
        boolean onlyText = table.columns(columns()).stream()
                .allMatch(column -> ColumnMask.isText(column) || column.type() instanceof ColumnType.Int);
        return partial
                && (!onlyText
                        || condition.terms().stream()
                                .anyMatch(term ->
                                        TEMPORAL_WORD.matcher(term.lower()).matches()));
    }

    Truth test(Row row) {
        return test.apply(row);
    }

    /** The test for rows of the replica, whose readers know a zero date only as NULL. */
    Function<Row, Truth> ofReplicaRows() {
        return new ConditionCompiler(condition, table, columns, false).compile();
    }

    /** Whether it reads no column but the key's. */
    boolean onKey() {
        return onKey;
    }

    /** Whether only the source can tell for ordinary rows too. */
    boolean partial() {
        return partial;
    }

    String sql() {
        return condition.sql(renamed);
    }

    String digest() {
        return Shaping.digest(condition.sql(Map.of()));
    }

    /** The column that each of the condition's names stands for. */
    Map<String, String> bindings() {
        return columns;
    }

    List<String> columns() {
        return List.copyOf(columns.values());
    }

    /** Whether every row that the ALTER leaves passes just as it passed the filter from before it. */
    boolean passesSameRows(RowFilter before, SchemaChange.Alter change) {
        return columns.keySet().equals(before.columns.keySet())
                && columns.keySet().stream().allMatch(name -> {
                    Column was = before.table
                            .column(requireNonNull(before.columns.get(name)))
                            .orElseThrow();
                    int index = table.names().indexOf(columns.get(name));
                    Column now = table.columns().get(index);
                    return change.origins().get(index).equals(new ColumnOrigin.Kept(was.name()))
                            && now.type().equals(was.type())
                            && requireNonNull(now.declaration())
                                    .comparedBy()
                                    .equals(requireNonNull(was.declaration()).comparedBy());
                });
    }
}
