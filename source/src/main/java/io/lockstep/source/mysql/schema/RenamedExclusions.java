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
    private final MySqlState notebook;
    private final List<Entry> entries = new ArrayList<>();

    /** @param column empty for a table */
    record Name(TableId table, String column) {
        @Override
        public String toString() {
            return column.isEmpty() ? table.toString() : table + "." + column;
        }
    }

    record Entry(Name now, Name first) {}

    /** Applies the saved names to the scope, and keeps them in the notebook even where that has been emptied. */
    public RenamedExclusions(CaptureScope scope, Map<String, String> saved, MySqlState notebook) {
        this.scope = scope;
        this.notebook = notebook;
        Stream.of(new MySqlState(saved).read(KEY, Entry[].class).orElse(new Entry[0]))
                .filter(entry -> excludes(scope.configured(), entry.first()))
                .forEach(this::add);
        publish();
    }

    /** To be called before the statement is applied to this schema. Gives whether any name is newly left out. */
    boolean learn(QueryEvent.LoggedStatement statement, MySqlSchema before) {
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

    private Stream<Entry> ofColumn(Renaming renaming) {
        return renaming instanceof Renaming.OfColumn column
                ? follow(new Name(column.table(), column.from()), new Name(column.table(), column.to()))
                : Stream.empty();
    }

    private Stream<Entry> ofTable(Renaming renaming, MySqlSchema before) {
        if (renaming instanceof Renaming.CreatedLike twin) {
            return columns(twin.original(), twin.copy(), before);
        }
        if (renaming instanceof Renaming.OfTable table) {
            // One that takes the place of a replicated table is that table's next version.
            boolean staysOut = scope.filter().staysExcluded(table.from(), table.to())
                    && !before.tables().containsKey(table.to());
            return Stream.concat(
                    columns(table.from(), table.to(), before),
                    staysOut ? follow(new Name(table.from(), ""), new Name(table.to(), "")) : Stream.empty());
        }
        return Stream.empty();
    }

    private Stream<Entry> columns(TableId from, TableId to, MySqlSchema before) {
        Stream<String> defined = Stream.ofNullable(before.tables().get(from))
                .flatMap(table -> table.columns().stream())
                .map(MySqlColumn::name);
        Stream<String> remembered = entries.stream()
                .map(Entry::now)
                .filter(name -> name.table().equals(from) && !name.column().isEmpty())
                .map(Name::column);
        return Stream.concat(defined, remembered)
                .flatMap(column -> follow(new Name(from, column), new Name(to, column)));
    }

    private Stream<Entry> follow(Name from, Name to) {
        if (excludes(scope.configured(), from)) {
            return Stream.of(new Entry(to, from));
        }
        // The entry may be that of the table which this one is a shadow of.
        return entries.stream()
                .filter(entry -> excludes(
                                TableFilter.ALL.excluding(
                                        names(Stream.of(entry), true), names(Stream.of(entry), false)),
                                from)
                        && entry.now().column().isEmpty() == from.column().isEmpty())
                .limit(1)
                .map(entry -> new Entry(to, entry.first()));
    }

    private void add(Entry entry) {
        if (!excludes(scope.configured(), entry.now())
                && entries.stream().noneMatch(other -> other.now().equals(entry.now()))) {
            entries.add(entry);
            LOG.warn("{} is not replicated, since it was excluded as {}.", entry.now(), entry.first());
        }
    }

    private void publish() {
        scope.exclude(names(entries.stream(), true), names(entries.stream(), false));
        if (entries.isEmpty()) {
            notebook.erase(KEY);
        } else {
            notebook.write(KEY, entries);
        }
    }

    private static List<String> names(Stream<Entry> some, boolean tables) {
        return some.map(Entry::now)
                .filter(name -> name.column().isEmpty() == tables)
                .map(Name::toString)
                .toList();
    }

    private static boolean excludes(TableFilter filter, Name name) {
        return name.column().isEmpty() ? filter.excludes(name.table()) : filter.excludes(name.table(), name.column());
    }
}
