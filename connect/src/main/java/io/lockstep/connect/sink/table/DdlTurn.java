package io.lockstep.connect.sink.table;

import static io.lockstep.writer.sql.Sql.quote;
import static java.util.Objects.requireNonNull;

import io.lockstep.connect.sink.envelope.CapturedName;
import io.lockstep.connect.sink.envelope.LogPlace;
import io.lockstep.connect.sink.envelope.TableAction;
import io.lockstep.connect.sink.state.DdlLock;
import io.lockstep.connect.sink.state.TableEvent;
import io.lockstep.connect.sink.state.TableEvents;
import io.lockstep.model.Column;
import io.lockstep.model.ColumnType;
import io.lockstep.model.Problem;
import io.lockstep.model.TableSchema;
import io.lockstep.model.concurrent.Threads;
import io.lockstep.writer.client.ClickHouse;
import io.lockstep.writer.client.StatementRejected;
import io.lockstep.writer.client.Step;
import io.lockstep.writer.table.ClickHouseDdl;
import io.lockstep.writer.table.ReplicaCatalog;
import io.lockstep.writer.table.ReplicaTable;
import io.lockstep.writer.table.RowMetadata;
import io.lockstep.writer.table.ShadowsAndTrash;
import io.lockstep.writer.type.ReplicaColumn;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One task's turn at changing tables: the lock, and a connection that sends nothing once the lock may be lost. */
final class DdlTurn implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(DdlTurn.class);

    /** Starts the ids of these queries and of the tasks' inserts, so that a turn can end both. */
    static final String QUERY_PREFIX = "lockstep-sink";

    /** For the drift of two clocks. */
    private static final Duration MARGIN = Duration.ofMillis(50);

    private final SinkSettings settings;
    private final Registry registry;
    private final TableEvents events;
    private final DdlLock lock;
    private final ClickHouse clickHouse;
    private final TableCopier copier;

    /** The connection's idea of ClickHouse's clock is behind by no more than the time that it took to ask. */
    private final Duration clockError;

    DdlTurn(SinkSettings settings, Registry registry, TableEvents events) {
        this.settings = settings;
        this.registry = registry;
        this.events = events;
        this.lock = new DdlLock(registry.state());
        long began = System.nanoTime();
        try {
            clickHouse = new ClickHouse(settings.common().clickHouse(), QUERY_PREFIX, lock::fence);
        } catch (RuntimeException failure) {
            lock.close();
            throw failure;
        }
        clockError = MARGIN.plusNanos(System.nanoTime() - began);
        copier = new TableCopier(
                clickHouse,
                new ClickHouseDdl(settings.common().layout().cluster()),
                new ShadowsAndTrash(new ReplicaCatalog(clickHouse), settings.common()),
                Set.of());
    }

    /** Learns of new events, and finishes those of these tables that another task has left. */
    void catchUp(Predicate<TableAction> concerned) {
        events.refresh();
        for (TableEvent event : events.unfinished()) {
            if (concerned.test(event.action())) {
                clickHouse.endEarlierQueries();
                finish(event, EventPlanner::plan);
            }
        }
    }

    void apply(String id, TableAction action, long version, LogPlace place) {
        LOG.info("Following {} of {}", action.kind(), action.table());
        lock.fence();
        finish(events.add(id, action, version, place), EventPlanner::plan);
    }

    void create(ReplicaTable design, CapturedName name) {
        LOG.info("Creating {} for {}", design.name(), name);
        if (!events.of(name).isEmpty()) {
            // An insert for an earlier table of this name may still be on its way.
            clickHouse.expectLateInserts();
        }
        registry.claim(design.name(), name);
        run(List.of(
                copier.ddl().createDatabase(design.name().namespace()),
                copier.ddl().create(registry.ownership().marked(design))));
    }

    /** Takes over a table that others have written. */
    void adopt(ReplicaTable table, CapturedName name) {
        long highest = new ReplicaCatalog(clickHouse).highestVersion(table, -1L);
        if (highest < 0
                || highest
                        > RowMetadata.FIRST_OF_SINK
                                + TimeUnit.MILLISECONDS.toNanos(System.currentTimeMillis())
                                + TimeUnit.DAYS.toNanos(1)) {
            throw new Problem.Halt("ClickHouse's " + table.name() + " holds version " + Long.toUnsignedString(highest)
                    + ", which the sink's rows would not replace. Drop or rename the table, and have Debezium snapshot "
                    + name + " again.");
        }
        registry.claim(table.name(), name);
        run(registry.ownership().claim(table));
    }

    /** Gives a table more columns, wider ones or a longer key. */
    void grow(ReplicaTable table, ReplicaTable wanted, CapturedName name, TableSchema schema) {
        Set<String> endless = schema.columns().stream()
                .filter(column -> column.type().equals(new ColumnType.Date(true)))
                .map(Column::name)
                .collect(Collectors.toSet());
        List<String> clauses = new ArrayList<>();
        boolean inPlace = table.engine().equals(wanted.engine());
        String place = " FIRST";
        for (ReplicaColumn column : wanted.columns()) {
            ReplicaColumn actual = table.column(column.name()).orElse(null);
            if (actual == null) {
                clauses.add("ADD COLUMN IF NOT EXISTS " + column.sql() + place);
            } else if (!actual.type().equals(column.type())) {
                clauses.add("MODIFY COLUMN " + column.sql());
                inPlace &= !table.keyColumns().contains(column.name())
                        && !endless.contains(column.name())
                        && WiderTypes.convertsInPlace(actual.type(), column.type());
            }
            place = " AFTER " + quote(column.name());
        }
        LOG.info("{} {}", inPlace ? "Altering" : "Rebuilding", table.name());
        if (inPlace) {
            run(List.of(copier.ddl().alter(table.name(), String.join(", ", clauses))));
        } else {
            lock.fence();
            TableEvent event = events.add(
                    UUID.randomUUID().toString(), new TableAction(TableAction.Kind.REBUILD, name), 0, LogPlace.NONE);
            TableCopier widening = new TableCopier(clickHouse, copier.ddl(), copier.trash(), endless);
            finish(event, planner -> event.with(widening.rebuild(table, wanted, Map.of(), shadow -> List.of()), ""));
        }
    }

    /** Every task that sends an insert from now on sees the event first. The tables refuse those that were sent before. */
    private void finish(TableEvent saved, Function<EventPlanner, TableEvent> plan) {
        clickHouse.expectLateInserts();
        Threads.sleep(clockError);
        TableEvent event = saved;
        try {
            if (event.steps() == null) {
                EventPlanner planner = new EventPlanner(settings, registry, events, copier, event);
                Stream.concat(
                                planner.tables().stream(),
                                registry.replicasOf(event.action().to()).stream())
                        .map(ReplicaTable::name)
                        .distinct()
                        .forEach(clickHouse::refuseLateInserts);
                event = save(plan.apply(planner));
            }
            while (!event.done()) {
                List<Step> steps = requireNonNull(event.steps());
                steps.get(0).run(clickHouse);
                event = save(event.with(steps.subList(1, steps.size()), event.loss()));
            }
        } catch (StatementRejected rejected) {
            // It is planned anew, for the tables as the operator leaves them.
            save(event.with(null, ""));
            throw halt(rejected);
        }
        if (!event.loss().isEmpty()) {
            throw new Problem.Halt(event.loss());
        }
        if (events.unfinished().isEmpty()) {
            run(copier.trash().purge(Set.of()));
        }
    }

    private TableEvent save(TableEvent event) {
        lock.fence();
        events.save(event);
        return event;
    }

    private void run(List<Step> steps) {
        try {
            steps.forEach(step -> step.run(clickHouse));
        } catch (StatementRejected rejected) {
            throw halt(rejected);
        }
    }

    private static Problem.Halt halt(StatementRejected rejected) {
        return new Problem.Halt(rejected.getMessage() + " Remove the cause, and restart the task.", rejected);
    }

    @Override
    public void close() {
        clickHouse.close();
        lock.close();
    }
}
