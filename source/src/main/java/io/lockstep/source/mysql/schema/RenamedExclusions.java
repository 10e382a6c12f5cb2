package io.lockstep.source.mysql.schema;

import io.lockstep.config.filter.TableFilter;
import io.lockstep.ddl.Renaming;
import io.lockstep.ddl.schema.MySqlColumn;
import io.lockstep.ddl.schema.MySqlSchema;
import io.lockstep.model.TableId;
import io.lockstep.source.mysql.binlog.QueryEvent;
import io.lockstep.source.mysql.server.CaptureScope;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps an excluded table or column out under each name that it is given, for as long as the configuration excludes the
 * first. A name stays out after a drop too, since restoring a dump brings the same data back under it.
 */
public final class RenamedExclusions {
    private static final Logger LOG = LoggerFactory.getLogger(RenamedExclusions.class);
    private static final String KEY = "excluded";

    private final CaptureScope scope;
    private final MySqlState state;
    private final List<RenamedExclusion> entries = new ArrayList<>();

    /** @param column empty for a table */
    record ObjectName(TableId table, String column) {
        @Override
        public String toString() {
            return column.isEmpty() ? table.toString() : table + "." + column;
        }
    }

    /** Saved as JSON in the source state. */
    record RenamedExclusion(ObjectName now, ObjectName first) {}

    /** Applies the saved names to the scope, and writes them to the state, which may have been emptied. */
    public RenamedExclusions(CaptureScope scope, Map<String, String> saved, MySqlState state) {
        this.scope = scope;
        this.state = state;
        Stream.of(new MySqlState(saved).read(KEY, RenamedExclusion[].class).orElse(new RenamedExclusion[0]))
                .filter(entry -> excludes(scope.configured(), entry.first()))
                .forEach(this::add);
        publish();
    }

    /** Takes a statement and the definitions before it. Returns whether any name is newly excluded. */
    boolean trackRenames(QueryEvent.LoggedStatement statement, MySqlSchema before) {
        int known = entries.size();
        List<Renaming> renamings = Renaming.in(statement.sql(), statement.session());
        // All at once, since names may be swapped.
        renamings.stream().flatMap(this::ofColumn).toList().forEach(this::add);
        renamings.stream()
                .flatMap(renaming -> ofTable(renaming, before))
                .toList()
                .forEach(this::add);
        if (entries.size() > known) {
            publish();
        }
        return entries.size() > known;
    }

    private Stream<RenamedExclusion> ofColumn(Renaming renaming) {
        return renaming instanceof Renaming.OfColumn column
                ? follow(new ObjectName(column.table(), column.from()), new ObjectName(column.table(), column.to()))
                : Stream.empty();
    }

    private Stream<RenamedExclusion> ofTable(Renaming renaming, MySqlSchema before) {
        if (renaming instanceof Renaming.CreatedLike like) {
            return columns(like.original(), like.copy(), before);
        }
        if (renaming instanceof Renaming.OfTable table) {
            // One that takes the place of a replicated table is that table's next version.
            boolean staysOut = scope.filter().staysExcluded(table.from(), table.to())
                    && !before.tables().containsKey(table.to());
            return Stream.concat(
                    columns(table.from(), table.to(), before),
                    staysOut
                            ? follow(new ObjectName(table.from(), ""), new ObjectName(table.to(), ""))
                            : Stream.empty());
        }
        return Stream.empty();
    }

    private Stream<RenamedExclusion> columns(TableId from, TableId to, MySqlSchema before) {
        Stream<String> defined = Stream.ofNullable(before.tables().get(from))
                .flatMap(table -> table.columns().stream())
                .map(MySqlColumn::name);
        Stream<String> remembered = entries.stream()
                .map(RenamedExclusion::now)
                .filter(name -> name.table().equals(from) && !name.column().isEmpty())
                .map(ObjectName::column);
        return Stream.concat(defined, remembered)
                .flatMap(column -> follow(new ObjectName(from, column), new ObjectName(to, column)));
    }

    private Stream<RenamedExclusion> follow(ObjectName from, ObjectName to) {
        if (excludes(scope.configured(), from)) {
            return Stream.of(new RenamedExclusion(to, from));
        }
        // Matched through a filter, which also knows the shadow tables of online schema changes by their names.
        return entries.stream()
                .filter(entry -> entry.now().column().isEmpty() == from.column().isEmpty())
                .filter(entry -> excludes(excluding(TableFilter.ALL, List.of(entry)), from))
                .limit(1)
                .map(entry -> new RenamedExclusion(to, entry.first()));
    }

    private void add(RenamedExclusion entry) {
        if (!excludes(scope.configured(), entry.now())
                && entries.stream().noneMatch(other -> other.now().equals(entry.now()))) {
            entries.add(entry);
            LOG.warn("{} is not replicated, since it was excluded as {}.", entry.now(), entry.first());
        }
    }

    private void publish() {
        scope.narrow(excluding(scope.configured(), entries));
        state.writeUnlessEmpty(KEY, entries);
    }

    private static TableFilter excluding(TableFilter filter, List<RenamedExclusion> more) {
        List<String> tables = new ArrayList<>();
        List<String> columns = new ArrayList<>();
        more.forEach(entry -> (entry.now.column.isEmpty() ? tables : columns).add(entry.now.toString()));
        return filter.excluding(tables, columns);
    }

    private static boolean excludes(TableFilter filter, ObjectName name) {
        return name.column().isEmpty() ? filter.excludes(name.table()) : filter.excludes(name.table(), name.column());
    }
}
