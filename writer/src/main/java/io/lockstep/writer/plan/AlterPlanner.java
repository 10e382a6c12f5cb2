package io.lockstep.writer.plan;

import io.lockstep.config.Layout;
import io.lockstep.model.Column;
import io.lockstep.model.ColumnOrigin;
import io.lockstep.model.Problem;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.TableSchema;
import io.lockstep.writer.sql.SqlTokens;
import io.lockstep.writer.table.Bookkeeping;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.type.ClickHouseDialect;
import io.lockstep.writer.type.DefaultValues;
import io.lockstep.writer.type.ReplicaColumn;
import io.lockstep.writer.type.ReplicaType;
import io.lockstep.writer.type.TypeMapping;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Plans one source ALTER: in place where old rows provably get the source's values, or else as a rebuild. Pure. */
final class AlterPlanner {
    private final ClickHouseDialect dialect;
    private final TableDesigner designer;
    private final TableSchema before;
    private final TableSchema after;
    private final List<ColumnOrigin> origins;
    private final ReplicaTable table;
    /** From the old name of each column that stays, to its new one. */
    private final Map<String, String> renames = new LinkedHashMap<>();
    /** The replica type of each column that stays, by its new name, where old rows convert to it exactly. */
    private final Map<String, String> types = new HashMap<>();

    AlterPlanner(ClickHouseDialect dialect, TableSchema before, SchemaChange.Alter change, ReplicaTable table) {
        this.dialect = dialect;
        this.designer = new TableDesigner(dialect);
        this.before = before;
        this.after = change.schema();
        this.origins = change.origins();
        this.table = table;
        for (int i = 0; i < origins.size(); i++) {
            Column column = after.columns().get(i);
            ColumnOrigin origin = origins.get(i);
            String old = origin instanceof ColumnOrigin.Kept kept
                    ? kept.name()
                    : origin instanceof ColumnOrigin.Converted converted ? converted.name() : null;
            if (old != null) {
                renames.put(old, column.name());
                typeInPlace(old, column, origin instanceof ColumnOrigin.Kept)
                        .ifPresent(type -> types.put(column.name(), type));
            }
        }
    }

    Plan plan() {
        List<String> dropped = new ArrayList<>(before.names());
        dropped.removeAll(renames.keySet());
        dropped.forEach(this::refuseIfUsed);
        Optional<String> reason = rebuildReason(dropped);
        if (reason.isPresent()) {
            ReplicaTable design = designer.redesign(after, new TableDesigner.OldTable(table, before, renames, types));
            return new Plan.Rebuild(design, reason.get(), Map.copyOf(renames), before.shaping());
        }
        AlterBuilder alter = new AlterBuilder(dialect.layout(), table);
        dropped.forEach(alter::drop);
        alter.rename(renames);
        for (int i = 0; i < origins.size(); i++) {
            String previous = i == 0 ? null : after.names().get(i - 1);
            follow(after.columns().get(i), origins.get(i), previous, alter);
        }
        List<String> oldOrder = new ArrayList<>(before.names());
        oldOrder.removeAll(dropped);
        if (!oldOrder.equals(List.copyOf(renames.keySet()))) {
            alter.arrange(after.names());
        }
        return alter.plan();
    }

    private void follow(Column column, ColumnOrigin origin, @Nullable String previous, AlterBuilder alter) {
        String type = types.get(column.name());
        if (type != null) {
            ReplicaColumn actual = alter.column(column.name()).orElseThrow();
            if (!actual.type().equals(type)) {
                alter.modify(actual.typed(type));
            }
            if (origin instanceof ColumnOrigin.Converted) {
                alter.requestBackfill("the source converted column " + column.name());
            }
            return;
        }
        ReplicaColumn added = new ReplicaColumn(column.name(), designer.type(after, column));
        Optional<ReplicaColumn> filled = origin instanceof ColumnOrigin.Filled known
                ? DefaultValues.filled(added, column.type(), known.value(), dialect)
                : Optional.empty();
        alter.add(filled.orElseGet(added::defaultingToZero), previous);
        if (filled.isEmpty()) {
            alter.requestBackfill("the source computed the values of new column " + column.name());
        }
    }

    private Optional<String> typeInPlace(String oldName, Column column, boolean kept) {
        ReplicaColumn actual = table.column(oldName).orElseThrow();
        boolean sameType = before.column(oldName).orElseThrow().type().equals(column.type());
        String wanted =
                sameType && designer.override(after, column).isEmpty() ? actual.type() : designer.type(after, column);
        if (column.nullable() || (actual.parsed().nullable() && (kept || sameType))) {
            wanted = TypeMapping.orNull(wanted);
        }
        // Text and bytes share a type, but hex and base64 apply to bytes alone.
        boolean sameForm = dialect.layout().binary() == Layout.BinaryForm.RAW || sameType;
        if (sameForm && TypeMapping.convertsExactly(actual.parsed(), ReplicaType.parse(wanted), column.type())) {
            return Optional.of(actual.parsed().equals(ReplicaType.parse(wanted)) ? actual.type() : wanted);
        }
        boolean wideEnough = sameForm
                && kept
                && TypeMapping.holds(actual.parsed(), column)
                && !(actual.parsed().bare() instanceof ReplicaType.StringType)
                && designer.override(after, column).isEmpty();
        return wideEnough ? Optional.of(actual.type()) : Optional.empty();
    }

    /** The columns that stay and have another mask than before, by their old names. */
    private Stream<String> remasked() {
        return renames.entrySet().stream()
                .filter(names -> !before.shaping()
                        .mask(names.getKey())
                        .equals(after.shaping().mask(names.getValue())))
                .map(Map.Entry::getKey);
    }

    private Optional<String> rebuildReason(List<String> dropped) {
        if (!before.shaping().filter().equals(after.shaping().filter())) {
            return Optional.of("its filter changed");
        }
        Optional<String> remasked = remasked().findFirst();
        if (remasked.isPresent()) {
            return Optional.of("the mask on column " + remasked.get() + " changed");
        }
        if (!before.key().stream().map(renames::get).toList().equals(after.key())) {
            return Optional.of("its key changed");
        }
        for (Map.Entry<String, String> rename : renames.entrySet()) {
            String type = types.get(rename.getValue());
            if (type == null) {
                return Optional.of("column " + rename.getValue() + " changed its type");
            }
            boolean same = rename.getKey().equals(rename.getValue())
                    && type.equals(table.column(rename.getKey()).orElseThrow().type());
            if (!same && table.keyColumns().contains(rename.getKey())) {
                return Optional.of("column " + rename.getKey() + ", by which it is sorted or partitioned, changed");
            }
        }
        for (String name : dropped) {
            if (table.keyColumns().contains(name)) {
                return Optional.of("column " + name + ", by which it is sorted or partitioned, was dropped");
            }
        }
        if (!Bookkeeping.of(table, before, dialect.layout()).equals(Bookkeeping.of(table, after, dialect.layout()))) {
            return Optional.of("the source took or freed the name of one of Lockstep's own columns");
        }
        // To ALTER, a.b is a part of a nested column a: it refuses to rename it, and drops it along with a.
        boolean sameNames = before.names().equals(after.names())
                && before.names().stream().allMatch(name -> name.equals(renames.get(name)));
        boolean dotted =
                Stream.concat(before.names().stream(), after.names().stream()).anyMatch(name -> name.contains("."));
        if (!sameNames && dotted) {
            return Optional.of("ClickHouse cannot alter it safely, since a column's name has a dot");
        }
        return after.names().stream()
                .filter(name -> table.column(name).isPresent())
                .filter(name -> before.column(name).isEmpty())
                .map(name -> "the source took the name of its column " + name)
                .findFirst();
    }

    private void refuseIfUsed(String dropped) {
        Map<String, String> dependents = new LinkedHashMap<>();
        table.columns().stream()
                .filter(column -> before.column(column.name()).isEmpty())
                .forEach(column -> dependents.put("column " + column.name(), column.expression()));
        for (String extra : table.extras()) {
            SqlTokens tokens = SqlTokens.of(extra);
            dependents.put(tokens.text(0, 2), tokens.textFrom(2));
        }
        dependents.put("the TTL", table.engine().ttl());
        dependents.forEach((dependent, expression) -> {
            if (SqlTokens.names(expression).contains(dropped)) {
                throw new Problem.Halt(
                        "The source dropped column " + dropped + " of " + before.id() + ", but " + dependent
                                + " of ClickHouse's " + table.name() + " uses it. Drop or change that, then resume.");
            }
        });
    }
}
