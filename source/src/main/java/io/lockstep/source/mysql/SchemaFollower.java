package io.lockstep.source.mysql;

import static java.util.stream.Collectors.toMap;

import io.lockstep.config.TableFilter;
import io.lockstep.ddl.DdlTranslator;
import io.lockstep.ddl.MySqlSchema;
import io.lockstep.ddl.MySqlTable;
import io.lockstep.ddl.Outcome;
import io.lockstep.model.Change;
import io.lockstep.model.ColumnOrigin;
import io.lockstep.model.ForeignKey;
import io.lockstep.model.Problem;
import io.lockstep.model.SchemaChange;
import io.lockstep.model.TableId;
import io.lockstep.model.TableShape;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns statements into schema changes. Where it cannot be sure of a table, it asks the catalog and owes the table. */
final class SchemaFollower {
    private static final Logger LOG = LoggerFactory.getLogger(SchemaFollower.class);
    private static final int READ_ONE_BY_ONE = 20;

    private final Upstream upstream;
    private final Definitions definitions;
    private final FormerNames formerNames;
    private final List<Pattern> ignored;
    private final DdlTranslator translator;
    private Cascades cascades;
    private boolean skipOnce;

    SchemaFollower(
            Upstream upstream,
            Definitions definitions,
            FormerNames formerNames,
            List<Pattern> ignored,
            boolean skipOnce) {
        this.upstream = upstream;
        this.definitions = definitions;
        this.formerNames = formerNames;
        this.ignored = ignored;
        this.skipOnce = skipOnce;
        this.translator = upstream.scope().translator();
        this.cascades = upstream.cascades(definitions.schema().tables());
    }

    Cascades cascades() {
        return cascades;
    }

    List<TableShape> shapes() {
        return definitions.schema().tables().values().stream()
                .map(cascades::shape)
                .sorted(Comparator.comparing(shape -> shape.id().toString()))
                .toList();
    }

    boolean isDml(Query.Statement statement) {
        return translator.isDml(statement.sql(), statement.session());
    }

    /** The tables that DML, logged as a statement, may have changed. */
    Collection<TableId> targets(Query.Statement dml, Instant committed) {
        MySqlSchema schema = definitions.schema();
        List<TableId> named = translator.apply(schema, dml.sql(), dml.session()).changes().stream()
                .map(change -> ((Change.Owe) change).table())
                .toList();
        return !named.isEmpty() && upstream.catalog().mayHaveRunPrograms(committed)
                ? schema.tables().keySet()
                : named;
    }

    /** @throws Problem.Halt if the statement cannot be followed and may not be passed over */
    List<SchemaChange> follow(Query.Statement statement) {
        MySqlSchema before = definitions.schema();
        TableFilter filter = upstream.scope().filter();
        if (!formerNames.learn(statement, before)) {
            return translate(statement);
        }
        Map<TableId, List<String>> told = new HashMap<>();
        before.tables()
                .forEach((id, table) -> told.put(
                        id, table.shape(column -> filter.includes(id, column)).names()));
        return withoutNewlyExcluded(told, translate(statement));
    }

    /**
     * Where names were swapped, a column that the replica has may be left out now, though the statement did not drop
     * it.
     */
    private List<SchemaChange> withoutNewlyExcluded(Map<TableId, List<String>> told, List<SchemaChange> changes) {
        for (SchemaChange change : changes) {
            if (change instanceof SchemaChange.Create create) {
                told.put(create.shape().id(), create.shape().names());
            } else if (change instanceof SchemaChange.Alter alter) {
                told.put(alter.shape().id(), alter.shape().names());
            } else if (change instanceof SchemaChange.Rename rename) {
                told.put(rename.to(), told.getOrDefault(rename.from(), List.of()));
            }
        }
        return Stream.concat(
                        changes.stream(),
                        shapes().stream()
                                .filter(shape -> !shape.names().equals(told.get(shape.id())))
                                .map(SchemaFollower::keeping))
                .toList();
    }

    private static SchemaChange keeping(TableShape shape) {
        return new SchemaChange.Alter(
                shape,
                shape.names().stream().<ColumnOrigin>map(ColumnOrigin.Kept::new).toList());
    }

    private List<SchemaChange> translate(Query.Statement statement) {
        boolean ignore = ignored.stream()
                .anyMatch(pattern -> pattern.matcher(statement.sql()).find());
        MySqlSchema before = definitions.schema();
        List<TableId> mentioned = translator.mentioned(before, statement.sql(), statement.session());
        Outcome outcome;
        try {
            outcome = translator.apply(before, statement.sql(), statement.session());
        } catch (Problem.Halt unparsable) {
            if (!ignore && !skipOnce) {
                throw unparsable;
            }
            skipOnce &= ignore;
            LOG.warn("Passing over a statement that cannot be followed. Copying again what it names: {}", mentioned);
            Set<TableId> names = new LinkedHashSet<>(mentioned);
            upstream.catalog().names().stream()
                    .filter(id -> !before.tables().containsKey(id))
                    .forEach(names::add);
            return resettle(names, "a statement on it was passed over");
        }
        Set<TableId> touched = touched(outcome);
        Set<TableId> unsettled = definitions.unsettled();
        if (!Collections.disjoint(mentioned, unsettled)
                || outcome.changed().stream().map(MySqlTable::id).anyMatch(unsettled::contains)) {
            // DDL may do nothing to a definition from the future. Without that definition, it shows.
            Map<TableId, MySqlTable> settled = new HashMap<>(before.tables());
            settled.keySet().removeAll(unsettled);
            touched.addAll(touched(translator.apply(
                    new MySqlSchema(settled, before.databases()), statement.sql(), statement.session())));
            if (!touched.isEmpty() || !outcome.changes().isEmpty()) {
                touched.addAll(mentioned);
                return resettle(touched, "its definition before a statement on it is not known");
            }
        } else if ((ignore || !statement.reliable())
                && !(touched.isEmpty() && outcome.changes().isEmpty())) {
            touched.addAll(mentioned);
            return resettle(touched, "a statement on it was passed over");
        }
        return apply(outcome);
    }

    private static Set<TableId> touched(Outcome outcome) {
        Set<TableId> touched = new LinkedHashSet<>(outcome.removed());
        outcome.changed().forEach(table -> touched.add(table.id()));
        touched.addAll(outcome.unknown());
        return touched;
    }

    private List<SchemaChange> apply(Outcome outcome) {
        Set<TableId> followed = definitions.schema().tables().keySet();
        definitions.adopt(outcome.schema());
        List<SchemaChange> changes = new ArrayList<>(outcome.changes());
        changes.addAll(presume(outcome.unknown(), "a statement did not tell its definition"));
        return withForeignKeys(followed, changes);
    }

    /** Of tables that seem to differ from their definitions, resettles those that do. */
    List<SchemaChange> examine(List<TableId> suspects) {
        Map<TableId, MySqlTable> found = read(suspects);
        List<TableId> moved = suspects.stream()
                .filter(id -> !definitions
                        .table(id)
                        .map(MySqlTable::columns)
                        .equals(Optional.ofNullable(found.get(id)).map(MySqlTable::columns)))
                .toList();
        return moved.isEmpty() ? List.of() : resettle(moved, "it changed with no statement in the log");
    }

    /** Takes the tables as the catalog has them now, and owes them. */
    List<SchemaChange> resettle(Collection<TableId> names, String reason) {
        Set<TableId> followed = definitions.schema().tables().keySet();
        return withForeignKeys(followed, presume(names, reason));
    }

    private List<SchemaChange> presume(Collection<TableId> names, String reason) {
        if (names.isEmpty()) {
            return List.of();
        }
        Map<TableId, MySqlTable> before = definitions.schema().tables();
        Map<TableId, MySqlTable> found = read(names);
        definitions.presume(names, found, true);
        // A copy may begin before the feed meets the rows that it will pass over.
        upstream.visibility().awaitLogged();
        List<SchemaChange> changes = new ArrayList<>();
        for (TableId id : names) {
            Optional<TableShape> old = Optional.ofNullable(before.get(id)).map(upstream.scope()::shape);
            Optional<TableShape> now = Optional.ofNullable(found.get(id)).map(upstream.scope()::shape);
            if (now.isEmpty()) {
                upstream.catalog().requireReadable(id);
            }
            if (old.isPresent() && old.equals(now)) {
                changes.add(new Change.Owe(id, reason));
            } else {
                old.ifPresent(shape -> changes.add(new SchemaChange.Drop(id)));
                now.ifPresent(shape -> changes.add(new SchemaChange.Create(shape, false)));
            }
        }
        return changes;
    }

    private Map<TableId, MySqlTable> read(Collection<TableId> names) {
        upstream.visibility().awaitDelivered();
        if (names.size() > READ_ONE_BY_ONE) {
            return upstream.catalog().tables();
        }
        return names.stream()
                .flatMap(id -> upstream.catalog().table(id).stream())
                .collect(toMap(MySqlTable::id, table -> table));
    }

    /** Gives new shapes their foreign keys, and adds an ALTER for each table of which only those have changed. */
    private List<SchemaChange> withForeignKeys(Set<TableId> before, List<SchemaChange> changes) {
        Map<TableId, List<ForeignKey>> told = new HashMap<>();
        before.forEach(id -> told.put(id, cascades.keys(id)));
        cascades = upstream.cascades(definitions.schema().tables());
        List<SchemaChange> all = new ArrayList<>();
        for (SchemaChange change : changes) {
            if (change instanceof SchemaChange.Create create) {
                all.add(new SchemaChange.Create(tell(create.shape(), told), create.empty()));
            } else if (change instanceof SchemaChange.Alter alter) {
                all.add(new SchemaChange.Alter(tell(alter.shape(), told), alter.origins()));
            } else {
                if (change instanceof SchemaChange.Rename rename) {
                    told.put(rename.to(), told.getOrDefault(rename.from(), List.of()));
                }
                all.add(change);
            }
        }
        definitions.schema().tables().forEach((id, table) -> {
            RemoteEngines.refuse(table);
            if (!cascades.keys(id).equals(told.get(id))) {
                all.add(keeping(cascades.shape(table)));
            }
        });
        return all;
    }

    private TableShape tell(TableShape bare, Map<TableId, List<ForeignKey>> told) {
        TableShape shape = cascades.withKeys(bare);
        told.put(shape.id(), shape.foreignKeys());
        return shape;
    }
}
