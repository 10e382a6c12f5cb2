package io.lockstep.testkit.bench;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.lockstep.testkit.TcpProxy;
import io.lockstep.testkit.scenario.Flavor;
import io.lockstep.testkit.scenario.Rig;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Runs phases in their order. The first five share one table. */
final class Phases {
    private static final Duration ROUND_TRIP = Duration.ofMillis(50);

    private final Stopwatch watch;
    private final Rig rig;
    private final Flavor flavor;
    private @Nullable BenchTable shared;

    Phases(Stopwatch watch) {
        this.watch = watch;
        this.rig = watch.rig();
        this.flavor = rig.flavor();
    }

    ObjectNode run(Phase phase, int size) {
        return switch (phase) {
            case COPY -> {
                shared = usual(size);
                yield shared.copyBesidePull();
            }
            case RESTART -> copied(size).restart();
            case BULK_BACKLOG -> copied(size).bulkBacklog();
            case SINGLE_ROW_BACKLOG -> copied(size).singleRowBacklog();
            case COMMIT_TO_VISIBLE -> {
                copied(size);
                yield watch.commitToVisible();
            }
            case VERIFY ->
                Stopwatch.figures()
                        .<ObjectNode>set("integer_key", usual(size).verifyBesideCopy())
                        .set(
                                "string_key",
                                new BenchTable(watch, BenchSchema.stringKey(flavor), size).verifyBesideCopy());
            case TEN_TIMES ->
                Stopwatch.figures()
                        .<ObjectNode>set("once", copyThen(usual(size), BenchTable::bulkBacklog))
                        .set("ten_times", copyThen(usual(10 * size), BenchTable::bulkBacklog));
            case HUGE_TRANSACTION -> {
                BenchTable table = usual(1);
                table.copy();
                yield table.oneTransaction(size);
            }
            case LARGE_ROWS -> withSchema(BenchSchema.largeRows(flavor), size);
            case WIDE_TABLE -> withSchema(BenchSchema.wide(flavor), size);
            case SHAPED ->
                Stopwatch.figures()
                        .<ObjectNode>set("plain", copyThen(usual(size), BenchTable::bulkBacklog))
                        .set("shaped", copyThen(usual(size).shaped(), BenchTable::bulkBacklog));
            case ODD_KEYS ->
                Stopwatch.figures()
                        .<ObjectNode>set("string", withSchema(BenchSchema.stringKey(flavor), size))
                        .<ObjectNode>set("uuid", withSchema(BenchSchema.uuidKey(flavor), size))
                        .set("sparse", withSchema(BenchSchema.sparseKey(flavor), size));
            case CASCADE -> new CascadeCost(watch).measure(size);
            case MANY_TABLES -> manyTables(size);
            case SYSBENCH -> new Sysbench(watch, 1).sustain(size);
            case CONSISTENT -> new ViewsUnderLoad(watch).sustain(size);
            case DEBEZIUM -> besideDebezium(size);
            case SINK -> new SinkRate(watch).measure(size);
            case TELEMETRY -> new TelemetryRate(watch).measure(size);
            case DISTANT -> distant(size);
        };
    }

    private BenchTable usual(int rows) {
        return new BenchTable(watch, BenchSchema.usual(flavor), rows);
    }

    private BenchTable copied(int rows) {
        if (shared == null) {
            shared = usual(rows);
            shared.copy();
        }
        return shared;
    }

    private ObjectNode withSchema(BenchSchema schema, int rows) {
        return copyThen(new BenchTable(watch, schema, rows), BenchTable::growth);
    }

    private static ObjectNode copyThen(BenchTable table, Function<BenchTable, ObjectNode> backlog) {
        return Stopwatch.figures().<ObjectNode>set("copy", table.copy()).set("backlog", backlog.apply(table));
    }

    private ObjectNode manyTables(int tables) {
        Function<String, String> forEach = sql -> IntStream.range(0, tables)
                .mapToObj(i -> sql.replace("#", Integer.toString(i)))
                .collect(joining("\n"));
        Function<Integer, Stopwatch.Goal> rowsInEach = rows -> new Stopwatch.Goal(
                "SELECT sum(rows) >= " + rows * tables + " FROM system.parts WHERE database = 'app' AND active",
                "SELECT count(), uniqExact(_table) FROM merge('app', '^t[0-9]+$') FINAL",
                rows * tables + "\t" + tables);
        rig.reset();
        watch.write(forEach.apply(
                "CREATE TABLE t# (id int PRIMARY KEY, c varchar(20)); INSERT INTO t# VALUES (1, 'a'), (2, 'b');"));
        ObjectNode figures = Stopwatch.figures();
        figures.set("copy", watch.catchUp(tables, rowsInEach.apply(2)));
        figures.set("restart", watch.catchUp(0, rowsInEach.apply(2)));
        double wrote = watch.write(IntStream.rangeClosed(3, 12)
                .mapToObj(id -> forEach.apply("INSERT INTO t# VALUES (" + id + ", 'c');"))
                .collect(joining()));
        return figures.set(
                "backlog",
                Stopwatch.beside(watch.catchUp(10L * tables, rowsInEach.apply(12)), "source_write_seconds", wrote));
    }

    private ObjectNode besideDebezium(int rows) {
        BenchTable table = usual(rows);
        table.copy();
        try (StockDebezium debezium = new StockDebezium(rig)) {
            ObjectNode lockstep = table.bulkBacklog();
            return Stopwatch.beside(lockstep, "debezium_seconds", debezium.secondsToRead(rows));
        }
    }

    private ObjectNode distant(int rows) {
        ObjectNode figures = Stopwatch.figures().set("near", copyThen(usual(rows), BenchTable::bulkBacklog));
        try (TcpProxy wire = new TcpProxy(rig.replica())) {
            wire.delay(ROUND_TRIP.dividedBy(2));
            for (boolean compress : List.of(false, true)) {
                BenchTable table = usual(rows);
                rig.routeReplicaThrough(wire.port());
                rig.configure("clickhouse.compress", compress);
                figures.set(compress ? "far_compressed" : "far", copyThen(table, BenchTable::bulkBacklog));
            }
        }
        return figures;
    }
}
