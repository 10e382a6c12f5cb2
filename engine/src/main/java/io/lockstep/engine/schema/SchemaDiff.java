package io.lockstep.engine.schema;

import io.lockstep.config.filter.TableFilter;
import io.lockstep.model.Column;
import io.lockstep.model.ColumnOrigin;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.TableSchema;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Derives and examines the change between two schemas of a table. */
public final class SchemaDiff {
    private SchemaDiff() {}

    /** Where nothing says how one schema became the other, columns are matched by name. */
    public static SchemaChange.Alter byName(TableSchema before, TableSchema after) {
        return new SchemaChange.Alter(
                after,
                after.columns().stream().map(column -> origin(before, column)).toList());
    }

    /** Whether rows that were read by column name, before or after the change, are right either way. */
    static boolean keepsNames(SchemaChange.Alter change) {
        List<String> names = change.schema().names();
        return IntStream.range(0, names.size())
                .allMatch(i -> !(change.origins().get(i) instanceof ColumnOrigin.Kept kept)
                        || kept.name().equals(names.get(i)));
    }

    /** The columns whose values the configuration hides as of this change, by their old names. */
    static List<String> hidden(TableSchema before, SchemaChange.Alter change, TableFilter replicated) {
        TableSchema after = change.schema();
        List<String> names = after.names();
        List<String> hidden = new ArrayList<>(before.names());
        hidden.removeIf(name -> replicated.includes(after.id(), name));
        for (int i = 0; i < names.size(); i++) {
            String old = change.origins().get(i) instanceof ColumnOrigin.Kept kept ? kept.name() : names.get(i);
            if (before.column(old).isPresent()
                    && after.shaping().hidesMore(names.get(i), before.shaping().mask(old))) {
                hidden.add(old);
            }
        }
        return hidden;
    }

    private static ColumnOrigin origin(TableSchema before, Column column) {
        Column old = before.column(column.name()).orElse(null);
        if (old == null) {
            return new ColumnOrigin.Computed();
        }
        return old.equals(column) ? new ColumnOrigin.Kept(old.name()) : new ColumnOrigin.Converted(old.name());
    }

    /** The columns whose name, mask or values are new. */
    static List<String> changed(TableSchema before, SchemaChange.Alter change) {
        List<String> names = change.schema().names();
        return IntStream.range(0, names.size())
                .filter(i -> !change.origins().get(i).equals(new ColumnOrigin.Kept(names.get(i)))
                        || !change.schema()
                                .shaping()
                                .mask(names.get(i))
                                .equals(before.shaping().mask(names.get(i))))
                .mapToObj(names::get)
                .toList();
    }
}
