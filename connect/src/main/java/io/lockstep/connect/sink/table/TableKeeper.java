package io.lockstep.connect.sink.table;

import static java.util.Objects.requireNonNull;

import io.lockstep.config.Policies;
import io.lockstep.connect.sink.envelope.BadRecord;
import io.lockstep.connect.sink.envelope.CapturedName;
import io.lockstep.connect.sink.envelope.Envelope;
import io.lockstep.connect.sink.envelope.TableAction;
import io.lockstep.connect.sink.state.SinkState;
import io.lockstep.connect.sink.state.TableEvents;
import io.lockstep.model.TableId;
import io.lockstep.model.TableSchema;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.insert.TargetTable;
import io.lockstep.writer.rows.ReplicaReader;
import io.lockstep.writer.table.ReplicaCatalog;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.table.TableOwnership;
import io.lockstep.writer.type.ClickHouseDialect;
import io.lockstep.writer.type.UnfitValue;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gives one run the replica tables that its records need, and follows what happens to whole tables. */
public final class TableKeeper {
    private static final Logger LOG = LoggerFactory.getLogger(TableKeeper.class);

    private final SinkSettings settings;
    private final TableEvents events;
    private final Registry registry;
    private final ReplicaCatalog catalog;
    private final ClickHouseDialect dialect;
    private final Consumer<Predicate<CapturedName>> beforeDdl;

    /** @param beforeDdl returns once the run has no insert on its way, and has forgotten what it was given for these tables */
    public TableKeeper(
            SinkSettings settings, SinkState state, TableEvents events, Consumer<Predicate<CapturedName>> beforeDdl) {
        this.settings = settings;
        this.events = events;
        this.beforeDdl = beforeDdl;
        this.registry = new Registry(state, new TableOwnership(settings.common()));
        this.catalog = new ReplicaCatalog(state.clickHouse());
        this.dialect = state.clickHouse().dialect(settings.common().layout());
    }

    /** A connection for inserts, which no event can slip past. The caller closes it. */
    public ClickHouse connect() {
        return new ClickHouse(settings.common().clickHouse(), DdlTurn.QUERY_PREFIX + ":rows", events::fence);
    }

    /** The table for these rows, made or changed as they need. Throws {@link NotYet}. */
    public TargetTable target(Destination destination) {
        TableGrowth growth = growth(destination);
        ReplicaTable table = describe(destination);
        CapturedName name = destination.table();
        boolean ready = table != null
                && events.unfinished().stream()
                        .noneMatch(event -> event.action().touches(name))
                && registry.holds(table, name)
                && growth.grown(table).equals(table);
        if (table == null || !ready) {
            table = prepare(destination, growth::grown);
        }
        boolean nearest = settings.common().policies().onUnfitValue() == Policies.OnUnfitValue.NEAREST;
        return new TargetTable(growth.schema(), table, growth.dialect(), nearest ? unfit -> {} : null);
    }

    /** Reads that table. */
    public ReplicaReader reader(Destination destination, TargetTable target, ClickHouse clickHouse) {
        return new ReplicaReader(clickHouse, growth(destination).dialect(), target, false);
    }

    public void widen(Destination destination, UnfitValue unfit) {
        if (settings.common().policies().onUnfitValue() == Policies.OnUnfitValue.HALT) {
            throw new BadRecord(unfit.getMessage() + ". Change the column's type, or on.unfit.value.", unfit);
        }
        TableGrowth growth = growth(destination);
        prepare(destination, table -> growth.grown(growth.grown(table), unfit));
    }

    /** Does nothing if any task has done this before. */
    public void apply(Envelope envelope, String topic, TableAction action, long version) {
        String id = envelope.changeId() + "/" + action.kind() + "/" + action.table() + "/" + action.to();
        if (events.has(id)
                && events.unfinished().stream().noneMatch(event -> event.id().equals(id))) {
            return;
        }
        beforeDdl.accept(action::touches);
        try (DdlTurn turn = new DdlTurn(settings, registry, events)) {
            turn.catchUp(other ->
                    Stream.of(action.table(), action.to()).anyMatch(other::touches) || action.touches(other.table()));
            if (!events.has(id)) {
                CapturedName name = action.table();
                // The schema-change topic also tells of tables that are none of this sink's.
                if (envelope.operation() == Envelope.Operation.TRUNCATE) {
                    adoptIfFree(turn, name, settings.replicaOf(name, envelope.connector(), topic));
                } else if (!name.table().isEmpty() && settings.subscribesTo(name.usualTopic())) {
                    adoptIfFree(turn, name, settings.replicaOf(name, envelope.connector(), name.usualTopic()));
                }
                turn.apply(id, action, version, envelope.place());
            }
        }
    }

    /** A table that others have written must follow an event also if that comes before its first row. */
    private void adoptIfFree(DdlTurn turn, CapturedName name, TableId replica) {
        ReplicaTable table =
                events.of(name).isEmpty() ? catalog.describe(List.of(replica)).get(replica) : null;
        if (table != null
                && table.column(table.engine().version()).isPresent()
                && TableOwnership.unmarked(table).equals(table)) {
            turn.adopt(table, name);
        }
    }

    private ReplicaTable prepare(Destination destination, UnaryOperator<ReplicaTable> wanted) {
        CapturedName name = destination.table();
        beforeDdl.accept(name::equals);
        try (DdlTurn turn = new DdlTurn(settings, registry, events)) {
            turn.catchUp(action -> action.touches(name));
            warnOfNulls(growth(destination));
            ReplicaTable table = describe(destination);
            if (table == null) {
                turn.create(growth(destination).design(replicaOf(destination)), name);
            } else if (!registry.holds(table, name)) {
                growth(destination).requireUsable(table);
                turn.adopt(table, name);
            }
            table = requireNonNull(describe(destination));
            ReplicaTable grown = wanted.apply(table);
            if (grown.equals(table)) {
                return table;
            }
            turn.grow(table, grown, name, growth(destination).schema());
            return requireNonNull(describe(destination));
        }
    }

    /** The converter has replaced such a NULL before the sink sees it. */
    private void warnOfNulls(TableGrowth growth) {
        if (!settings.keepsNulls()
                && growth.schema().columns().stream()
                        .anyMatch(
                                column -> column.nullable() && growth.defaults().containsKey(column.name()))) {
            LOG.warn(
                    "{} has nullable columns with defaults. A converter may turn their NULLs into those defaults. For JSON, set"
                            + " value.converter.replace.null.with.default to false in Debezium and in the sink; for Avro, use a"
                            + " converter that has ignore.default.for.nullables, and set that.",
                    growth.schema().id());
        }
    }

    private TableGrowth growth(Destination destination) {
        TableSchema schema = destination.shape().schema(SinkSettings.id(destination.table(), destination.connector()));
        return new TableGrowth(
                dialect.with(settings.of(destination.table()).layout()),
                schema,
                destination.shape().defaults());
    }

    private TableId replicaOf(Destination destination) {
        return settings.replicaOf(destination.table(), destination.connector(), destination.topic());
    }

    private @Nullable ReplicaTable describe(Destination destination) {
        TableId name = replicaOf(destination);
        return catalog.describe(List.of(name)).get(name);
    }
}
